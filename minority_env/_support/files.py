"""Files that are replaced only once the new one is whole."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_DATABASE = b"SQLite format 3"


def check_replaceable(path: Path) -> None:
    """Refuse a folder, a file that may not be written, or a sweep's store."""
    if not path.exists():
        return
    if not path.is_file():
        raise ValueError(f"cannot write {path}: it is not a file")
    with path.open("r+b") as file:
        if file.read(len(_DATABASE)) == _DATABASE:
            raise ValueError(f"cannot write {path}: it is a store, so choose another name")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, which takes the place of `path` if the block ends well."""
    target = path.resolve()
    try:
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            yield (draft := Path(folder, path.name))
            check_replaceable(target)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise type(error)(f"cannot write {path}: {error.strerror or error}") from None
