"""The command outlasts a closed pipe, so that `| head` costs no run and no file."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import TextIO

_BROKEN_PIPE_ERRORS = errno.EPIPE, errno.EINVAL  # Windows reports the second.


class _ForgivingStream:
    """This wrapper writes to `stream` until its pipe breaks, and from then on to `devnull`."""

    def __init__(self, stream: TextIO, devnull: TextIO) -> None:
        self._stream = stream
        self._devnull = devnull

    def __getattr__(self, name: str) -> object:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:
            if error.errno not in _BROKEN_PIPE_ERRORS:
                raise
            os.dup2(self._devnull.fileno(), self._stream.fileno())
        return len(text)

    def flush(self) -> None:
        """Do nothing, since every write is flushed already."""


@contextmanager
def ignore_broken_pipe() -> Iterator[None]:
    """Drop whatever this block prints to a closed pipe or to a missing stream."""
    with open(os.devnull, "w", encoding="utf-8") as devnull:  # noqa: PTH123
        stdout = _ForgivingStream(sys.stdout or devnull, devnull)
        stderr = _ForgivingStream(sys.stderr or devnull, devnull)
        with redirect_stdout(stdout), redirect_stderr(stderr):
            yield
