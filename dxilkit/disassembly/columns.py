"""Padding as DXC does it."""

from dxilkit.text import encode


def left(text: str, width: int) -> str:
    """Padded on the right to `width` bytes, not characters."""
    return text + " " * (width - len(encode(text)))
