"""How LLVM's text spells names and strings, and the cap on how much of it is made."""

import re
from collections.abc import Sequence

from dxilkit import limits
from dxilkit.ir.records import Records
from dxilkit.text import encode

_PLAIN_NAME = re.compile(r"[-A-Za-z._][-A-Za-z._0-9]*")
_ESCAPES = {byte: f"\\{byte:02X}" for byte in range(256) if not 0x20 <= byte < 0x7F or byte in b'"\\'}


class TextLimit:
    """Counts text as it is made. A small file can name something long so often that the text would not fit."""

    def __init__(self, module: Records) -> None:
        self._module, self._room = module, limits.MAX_MODULE_TEXT

    def spend(self, text: str) -> str:
        self.reserve(len(text))
        return text

    def join(self, parts: Sequence[str]) -> str:
        self.reserve(sum(map(len, parts)))
        return ", ".join(parts)

    def reserve(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            raise self._module.limit_error(f"the text takes more than {limits.MAX_MODULE_TEXT:,} bytes to make")


def left(text: str, width: int) -> str:
    """Text padded on the right to `width` bytes, not characters."""
    return text + " " * (width - len(encode(text)))


def quoted(text: str | bytes) -> str:
    data = encode(text) if isinstance(text, str) else text
    return f'"{data.decode("latin-1").translate(_ESCAPES)}"'


def identifier(name: str) -> str:
    """A name as it follows `%` or `@`."""
    return name if _PLAIN_NAME.fullmatch(name) else quoted(name)
