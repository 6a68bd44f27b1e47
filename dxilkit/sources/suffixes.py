"""What a file's name promises. Shaders are found by content, so this only tells a lost one from any other file."""

import re

_SHADERS = "dxil|dxbc|cso|qsb|mgfxo|ushaderbytecode"
_OFTEN_SHADERS = r"bin|fxc|fxo|vso|pso|d3d12\.cache|sodb|rdc|zip|tar|tgz"
# macOS keeps the attributes of `a.dxil` in `._a.dxil`, in archives and on other systems' disks.
_NAME = r"(?!\._).*\.(%s)(\.(gz|zst|xz|bz2|lz4))?"


def promises_shaders(path: str) -> bool:
    """Whether files with this suffix hold nothing but shaders."""
    return _has_suffix(path, _SHADERS)


def suggests_shaders(path: str) -> bool:
    """Whether files with this suffix hold shaders often enough that one with no content at all must be reported."""
    return _has_suffix(path, f"{_SHADERS}|{_OFTEN_SHADERS}")


def _has_suffix(path: str, suffixes: str) -> bool:
    name = path.replace("\\", "/").rpartition("/")[2]
    return bool(re.fullmatch(_NAME % suffixes, name, re.IGNORECASE | re.DOTALL))
