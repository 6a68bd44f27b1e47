"""Fills the page's template."""

import os

from dxilkit import __version__
from dxilkit.compare.diff import Diff
from dxilkit.compare.pairs import Pairs
from dxilkit.compare.report.payload import payload
from dxilkit.compare.sides import COLUMNS, Side
from dxilkit.extras import require
from dxilkit.tables.table import empty
from dxilkit.text import plural, printable


class Page:
    """Made before anything is scanned, so that a missing extra shows at once."""

    def __init__(self) -> None:
        jinja = require("jinja2", "report")
        environment = jinja.Environment(loader=jinja.FileSystemLoader(os.path.dirname(__file__)), autoescape=True)
        self._template = environment.get_template("page.html")
        self._plotly = require("plotly.offline", "report").get_plotlyjs()

    def write(self, path: str, new: Side, old: Side | None = None) -> tuple[list[str], bool]:
        """Gives the warnings at the top of the page, and whether one of them is of damage."""
        if old is None:
            pairs, warnings = Pairs(empty(COLUMNS), new.table), new.table.census.notes
            warnings += [f"{plural(len(pairs.broken), 'shader')} could not be read"] if len(pairs.broken) else []
            warnings += [] if len(pairs) else ["no shaders were found"]
        else:
            diff = Diff(old, new)
            pairs, warnings = diff.pairs, diff.problems + diff.notes
        self._template.stream(
            version=__version__,
            title=printable(new.title),
            baseline=old and printable(old.title),
            warnings=map(printable, warnings),
            data=payload(pairs, comparing=old is not None),
            plotly=self._plotly,
        ).dump(path, encoding="utf-8")
        return warnings, len(pairs.broken) > 0
