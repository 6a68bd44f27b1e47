"""Text from files: decoding it without loss, and spelling it safely for a terminal, a notebook or a message."""

import re
from collections.abc import Iterable

# Controls, line separators, direction overrides, and the surrogates that stand for bytes that were not UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def decode(data: bytes | memoryview) -> str:
    """UTF-8, keeping any other byte so that `encode` gives it back."""
    return str(data, "utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def printable(text: str) -> str:
    """One line that cannot move a terminal's cursor: anything unprintable is spelled as an escape."""
    return text if text.isprintable() else _UNPRINTABLE.sub(_escape, text)


def html_text(value: object) -> str:
    """A value as HTML text. Dollar signs, as in $Globals, are wrapped, or a notebook would take them for TeX."""
    from html import escape  # too slow to import for every command

    return "" if value is None else escape(printable(str(value))).replace("$", "<span>$</span>")


def html_table(caption: str, header: Iterable[object], rows: Iterable[Iterable[object]]) -> str:
    lines = [[f"<th>{html_text(cell)}</th>" for cell in header]]
    lines += [[f"<td>{html_text(cell)}</td>" for cell in row] for row in rows]
    body = "".join(f"<tr>{''.join(line)}</tr>" for line in lines)
    return f"<table><caption>{html_text(caption)}</caption>{body}</table>"


def plural(count: int, noun: str, many: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


def nearest(word: str, choices: Iterable[str], most: int = 3) -> list[str]:
    """The choice that is `word` in another letter case, or else those spelled much like it and those containing it."""
    import difflib  # too slow to import for every command

    word, by_lower_case = word.lower(), {choice.lower(): choice for choice in choices}
    containing = sorted((choice for choice in by_lower_case if len(word) > 2 and word in choice), key=len)
    found = [word] if word in by_lower_case else difflib.get_close_matches(word, by_lower_case, most) + containing
    return [by_lower_case[near] for near in dict.fromkeys(found)][:most]


def did_you_mean(words: list[str]) -> str:
    return f" (did you mean {' or '.join(map(repr, words))}?)" if words else ""


def _escape(match: re.Match[str]) -> str:
    code = ord(match[0])
    code = code - 0xDC00 if 0xDC80 <= code <= 0xDCFF else code
    return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}"
