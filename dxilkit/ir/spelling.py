"""How LLVM's text spells names and strings."""

import re

from dxilkit.text import encode

_PLAIN_NAME = re.compile(r"[-A-Za-z._][-A-Za-z._0-9]*")
_ESCAPES = {byte: f"\\{byte:02X}" for byte in range(256) if not 0x20 <= byte < 0x7F or byte in b'"\\'}


def quoted(text: str | bytes) -> str:
    data = encode(text) if isinstance(text, str) else text
    return f'"{data.decode("latin-1").translate(_ESCAPES)}"'


def identifier(name: str) -> str:
    """A name as it follows `%` or `@`."""
    return name if _PLAIN_NAME.fullmatch(name) else quoted(name)
