"""Optional dependencies."""

from importlib import import_module
from types import ModuleType

from dxilkit.errors import UsageError


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or say which extra brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        how = f'run pip install ".[{extra}]" in a checkout of dxilkit'
        raise UsageError(f"this needs {module}, from the extra '{extra}': {how}") from error
