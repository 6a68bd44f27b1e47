"""The result of each of the `emit` functions."""

from typing import NamedTuple


class Emitted(NamedTuple):
    text: str
    notes: tuple[str, ...] = ()  # what the text lacks, and why
