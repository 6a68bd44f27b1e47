"""Output files that appear only once they are complete."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from dxilkit.errors import Error


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[str]:
    """Give the name of an empty file to fill. It replaces `path` if the block ends well, and is removed if not."""
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".dxilkit-{os.urandom(6).hex()}.tmp")
    try:
        if os.path.exists(target) and not os.path.isfile(target):
            raise Error(f"{os.fspath(path)}: cannot write: it is not a regular file")
        with open(draft, "xb"):
            pass
        yield draft
        os.replace(draft, target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Error(f"{os.fspath(path)}: cannot write: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            os.remove(draft)


def would_replace(output: str, source: str) -> bool:
    """Whether both names lead to one file that exists."""
    return os.path.exists(output) and os.path.exists(source) and os.path.samefile(output, source)


def write_bytes(path: str | os.PathLike[str], data: bytes | memoryview) -> None:
    with replacing(path) as draft, open(draft, "wb") as file:
        file.write(data)
