"""The SFI0 part: the optional hardware features that a shader needs."""

from construct import Int64ul

from dxilkit.container.enums import flag_names
from dxilkit.container.part import Part
from dxilkit.container.schema import Record
from dxilkit.data.flags import FEATURES

_FEATURE_INFO = Record("the feature mask", "flags" / Int64ul)
_NAMES = {bit: feature.name for bit, feature in FEATURES.items()}


def parse_features(part: Part) -> int:
    return int(part.parse(_FEATURE_INFO).flags)


def build_features(flags: int) -> bytes:
    return bytes(_FEATURE_INFO.build({"flags": flags}))


def feature_names(flags: int) -> tuple[str, ...]:
    return flag_names(_NAMES, flags)
