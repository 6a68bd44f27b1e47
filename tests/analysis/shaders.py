"""Fixtures as shaders, whole or with a part changed."""

from functools import cache

from support import FIXTURES, expected, fixture_bytes, join_parts, split_parts

from dxilkit.errors import Origin
from dxilkit.shader import Shader

COMPILED = [name for name in expected() if name.startswith(("cases/", "features/"))]
VALID = [name for name, row in expected().items() if row["valid"]]


@cache
def load(name):
    """A fixture by its name below `fixtures/`, without `.dxil`."""
    name = name if (FIXTURES / name).is_file() else f"{name}.dxil"
    return Shader(fixture_bytes(name), Origin(name))


def part_of(name, part):
    return dict(split_parts(load(name).data))[part.encode()]


def with_parts(name, **parts):
    """The fixture with these parts replaced or added, or removed if they are None."""
    merged = dict(split_parts(load(name).data)) | {part.encode(): data for part, data in parts.items()}
    return Shader(join_parts([(part, data) for part, data in merged.items() if data is not None]), Origin(name))


def by_name(items):
    return {item.name: item for item in items}
