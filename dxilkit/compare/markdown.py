"""A diff as Markdown, for a pull request or a notebook."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from dxilkit.compare.gates import Verdict
from dxilkit.compare.summary import DEFAULT_TOP, Section, sections
from dxilkit.text import printable

if TYPE_CHECKING:
    from dxilkit.compare.diff import Diff

# Renderers disagree on where a code span in a table ends if it holds one of these.
_RISKY = re.compile(r"[`|<]|\]\(")
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


def markdown(diff: "Diff", verdicts: Sequence[Verdict] = (), top: int = DEFAULT_TOP) -> str:
    blocks = [f"### Shaders: {_code(diff.old)} to {_code(diff.new)}", f"{diff.headline}."]
    blocks += [f"> **Warning:** {problem}." for problem in diff.problems]
    # A reviewer reads from the top, so the gates come first.
    for section in sorted(sections(diff, verdicts, top), key=lambda section: section.failed is None):
        blocks += _blocks(section)
    return "\n\n".join(blocks) + "\n"


def _blocks(section: Section) -> Iterable[str]:
    mark = {None: "", True: "\N{CROSS MARK} ", False: "\N{WHITE HEAVY CHECK MARK} "}[section.failed]
    yield f"#### {mark}{section.title}" + (f": {_code(section.subject)}" if section.subject else "")
    if section.rows:
        lines = [section.header or [""], ["---:" if side == ">" else ":---" for side in section.align]]
        lines += [list(map(_cell, row, section.align)) for row in section.rows]
        yield "\n".join(f"| {' | '.join(line)} |" for line in lines)
    if section.left_out:
        yield f"and {section.left_out:,} more"


def _cell(value: object, side: str) -> str:
    if value is None or isinstance(value, int):
        return "-" if value is None else f"{value:,}"
    return _code(str(value)) if side == "<" else str(value)


def _code(text: str) -> str:
    """Text that stays text: as code it cannot become markup, a link, a mention or an emoji."""
    text = printable(text)
    if _RISKY.search(text):
        return f"<code>{_PUNCTUATION.sub(lambda match: f'&#{ord(match[0])};', text)}</code>"
    return f"`{text}`" if text else ""
