"""Refuses an allocation that would get the process killed."""

import math
import mmap
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_ALWAYS_FITS = 2**24  # asking the system costs more than making a small simulation
_ROOT = Path("/")
# For versions 2 and 1 of Linux's control groups: how /proc names the group, where it is mounted,
# and its limit, its usage and the part of that which the kernel takes back when it must.
_CGROUPS = (
    (r"0::/(.*)", "sys/fs/cgroup", "memory.max", "memory.current", "inactive_file"),
    (
        r":memory:/(.*)",
        "sys/fs/cgroup/memory",
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        "total_inactive_file",
    ),
)


def _entry(file: Path, name: str) -> int:
    words = file.read_text().split()
    return int(words[words.index(name) + 1])


def _headrooms() -> Iterator[int]:
    """The bytes left under each limit that this system has: a container's or a batch job's too."""
    with suppress(AttributeError):  # Windows grants only what it has
        yield os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, ValueError):
        yield 1024 * _entry(_ROOT / "proc/meminfo", "MemAvailable:")
        for pattern, mount, limit, usage, reclaimable in _CGROUPS:
            for group in map(Path, re.findall(pattern, (_ROOT / "proc/self/cgroup").read_text())):
                for folder in (_ROOT / mount / level for level in (group, *group.parents)):
                    with suppress(OSError, ValueError):  # a level may have no limit
                        room = int((folder / limit).read_text()) - int((folder / usage).read_text())
                        yield room + _entry(folder / "memory.stat", reclaimable)


@contextmanager
def allocating(size: float, what: str, fix: str) -> Iterator[None]:
    """Guard a block that allocates about `size` bytes for `what`.

    The system grants more memory than it has and kills the process when it is used, so the size
    is checked first.
    """
    refusal = f"{what} would take more memory than is allowed here: {fix}"
    if size > _ALWAYS_FITS:
        if size > (free := min(_headrooms(), default=math.inf)):
            raise ValueError(
                f"{what} would take {size / 1e9:,.1f} GB of memory "
                f"and {free / 1e9:,.1f} GB is free: {fix}"
            )
        try:  # this touches no memory, but meets a cap such as `ulimit -v`
            mmap.mmap(-1, int(size)).close()
        except (OSError, OverflowError):
            raise ValueError(refusal) from None
    try:
        yield
    except MemoryError:
        raise ValueError(refusal) from None
