"""Output files that appear only once they are complete."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from dxilkit.errors import Error


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[str]:
    """Give the name of an empty file to fill. It replaces `path` if the block ends well, and is removed if not."""
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".dxilkit-{os.urandom(6).hex()}.tmp")
    try:
        earlier = os.stat(target) if os.path.exists(target) else None
        if earlier and not os.path.isfile(target):
            raise Error(f"{os.fspath(path)}: cannot write: it is not a regular file")
        os.close(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if earlier else 0o666))
        yield draft
        if earlier:
            _copy_access(earlier, draft)
        os.replace(draft, target)
    except OSError as error:
        raise Error(f"{os.fspath(path)}: cannot write: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            os.remove(draft)


def _copy_access(earlier: os.stat_result, draft: str) -> None:
    """Give the draft the mode, group and owner of the file that it replaces, as far as this user and disk allow."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.chmod(draft, earlier.st_mode & 0o777)
            os.chown(draft, -1, earlier.st_gid)
            os.chown(draft, earlier.st_uid, -1)


def would_replace(output: str, source: str) -> bool:
    """Whether both names lead to one file that exists."""
    return os.path.exists(output) and os.path.exists(source) and os.path.samefile(output, source)


def make_folder(folder: str) -> None:
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as error:
        raise Error(f"{folder}: cannot make this folder: {error.strerror}") from error


def write_bytes(path: str | os.PathLike[str], data: bytes | memoryview) -> None:
    with replacing(path) as draft, open(draft, "wb") as file:
        file.write(data)
