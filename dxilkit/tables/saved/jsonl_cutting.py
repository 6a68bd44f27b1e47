"""Cuts columns out of JSON lines that are laid out just as dxilkit writes them: a third of the time of parsing each."""

import numpy as np

from dxilkit.tables.columns import Column
from dxilkit.tables.saved.cells import Cells, json_cells

_WORD = 8
_WIDEST = 2048  # cutting pads every cell of a column to the widest
_EACH_BYTE = 0x0101_0101_0101_0101


def cut_columns(block: bytes, keys: list[bytes], wanted: dict[str, int]) -> dict[str, Cells] | None:
    """The columns at the `wanted` positions. None unless every line is each of `keys` and a value, then `}`."""
    if not block.endswith(b"\n") or b"\0" in block or min(map(len, keys), default=0) < _WORD:
        return None
    padded = block + bytes(_WIDEST + 1)
    if not (spans := _value_spans(padded, keys)):
        return None
    try:
        found = {name: _values(padded, spans[0][at], spans[1][at]) for name, at in wanted.items()}
    except (ValueError, RecursionError):
        return None
    return found if all(len(column) == spans[0].shape[1] for column in found.values()) else None


def _value_spans(block: bytes, keys: list[bytes]) -> tuple[Column, Column] | None:
    """The start and size of each value, by column and line."""
    text = np.frombuffer(block, np.uint8)
    starts: Column = np.flatnonzero((text[:-1] == ord('"')) & (text[1:] == ord(":"))) + 2
    line_ends = np.flatnonzero(text == ord("\n"))
    if len(starts) != len(line_ends) * len(keys):
        return None
    starts = starts.reshape(-1, len(keys)).T.copy()
    key_starts = starts - [[len(key)] for key in keys]
    sizes = np.vstack([key_starts[1:], line_ends - 1]) - starts
    framed = (key_starts[0] == np.append(0, line_ends[:-1] + 1)).all() and (text[line_ends - 1] == ord("}")).all()
    if not framed or sizes.min() < 1 or sizes.max() > _WIDEST:
        return None
    words = _windows(block, "<u8")
    for key, at in zip(keys, key_starts, strict=True):
        for skip in (*range(0, len(key) - _WORD, _WORD), len(key) - _WORD):
            if (words[at + skip] != np.frombuffer(key, "<u8", 1, skip)).any():
                return None
    return starts, sizes


def _values(block: bytes, starts: Column, sizes: Column) -> Cells:
    width = int(sizes.max())
    if width <= _WORD and (numbers := _short_numbers(_windows(block, "<u8")[starts], sizes)) is not None:
        return numbers
    cut = _windows(block, f"V{width + 1}")[starts].view(np.uint8).reshape(-1, width + 1)
    if sizes.min() < width:
        cut *= np.arange(width + 1, dtype=np.int16) < sizes.astype(np.int16)[:, None]
    cut[:, -1] = ord(",")
    return json_cells(cut.tobytes().replace(b"\0", b"")[:-1])


def _short_numbers(words: Column, sizes: Column) -> Column | None:
    """The numbers that the first `sizes` bytes of some words spell, eight digits at a time."""
    digits = (words ^ ord("0") * _EACH_BYTE) << (64 - 8 * sizes).astype(np.uint64)
    if ((digits | digits + 6 * _EACH_BYTE) & 0xF0 * _EACH_BYTE).any():
        return None
    pairs = (digits * 10 + (digits >> 8)) & 0x00FF_00FF_00FF_00FF
    quads = (pairs * 100 + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF
    numbers: Column = ((quads * 10_000 + (quads >> 32)) & 0xFFFF_FFFF).astype(np.int64)
    return numbers


def _windows(block: bytes, kind: str) -> Column:
    """An item of this type at every offset."""
    return np.ndarray(len(block) - np.dtype(kind).itemsize + 1, kind, block, strides=(1,))
