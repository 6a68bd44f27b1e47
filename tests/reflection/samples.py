"""Fixtures as shaders, whole or altered."""

from support import fixture_bytes, join_parts, split_parts

from dxilkit import Shader
from dxilkit.errors import Origin

CORNERS = "reflection/corners.cs_dxc16.dxil"


def shader(name):
    return Shader(fixture_bytes(name), Origin(name))


def altered(name, **changes):
    """A fixture with some parts dropped (None), or changed by a function of their data."""
    parts = [(tag, changes.get(tag.decode(), bytes), data) for tag, data in split_parts(fixture_bytes(name))]
    return Shader(join_parts([(tag, change(data)) for tag, change, data in parts if change]), Origin(name))


def by_name(items):
    return {item.name: item for item in items}


def walk(variables):
    """Variables and their members, outermost first."""
    for variable in variables or ():
        yield variable
        yield from walk(variable.members)
