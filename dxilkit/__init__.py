"""Read Direct3D shader binaries, with no compiler installed."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dxilkit.errors import Error, FormatError, LimitError, UnsupportedError, UsageError

if TYPE_CHECKING:
    from dxilkit.bulk.scan import scan
    from dxilkit.compare.diff import diff
    from dxilkit.counters import COUNTER_NAMES, Counters
    from dxilkit.counts import count, histograms
    from dxilkit.shader import Shader
    from dxilkit.sources.load import load, load_all

__version__ = "0.1.0"
__all__ = [
    "COUNTER_NAMES",
    "Counters",
    "Error",
    "FormatError",
    "LimitError",
    "Shader",
    "UnsupportedError",
    "UsageError",
    "count",
    "diff",
    "load",
    "load_all",
    "scan",
]

# Each name is imported on first use, so that a command pays only for what it runs.
_HOMES = {
    "COUNTER_NAMES": "counters",
    "Counters": "counters",
    "Shader": "shader",
    "count": "counts",
    "histograms": "counts",
    "diff": "compare.diff",
    "load": "sources.load",
    "load_all": "sources.load",
    "scan": "bulk.scan",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'dxilkit' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"dxilkit.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
