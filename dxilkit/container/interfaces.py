"""The IFCE part: the classes and instances that shader model 5 can link to a shader's interfaces."""

from typing import Any

from construct import Int16ul, Int32ul, Pointer, this

from dxilkit import limits
from dxilkit.container.part import Part
from dxilkit.container.schema import Record, Table, decoded, limit, string, words


def _named(what: str, *halves: str) -> Record:
    fields = (name / Int16ul for name in halves)
    return Record(what, "name_offset" / Int32ul, *fields, "name" / string("a name", this.name_offset))


def _ids(offset: Any, field: Any) -> Any:
    listed = Table("a slot's classes", this.count, Record("a class's number", "id" / field))
    return Pointer(offset, decoded(listed, lambda rows: [row.id for row in rows]))


_TYPE = _named("a class", "id", "stride", "textures", "samplers")
_INSTANCE = _named("an instance", "type", "elements", "buffer", "offset", "texture", "sampler")
_SLOT = Record(
    "a slot",
    *words("span", "count", "types_offset", "tables_offset"),
    limit("classes in slots", this.count, limits.MAX_PART_RECORDS),
    "types" / _ids(this.types_offset, Int16ul),
    "tables" / _ids(this.tables_offset, Int32ul),
)
_INTERFACES = Record(
    "the header",
    *words("instance_count", "type_count", "record_count", "slot_count"),
    *words("instances_offset", "types_offset", "slots_offset"),
    "instances" / Pointer(this.instances_offset, Table("the instance list", this.instance_count, _INSTANCE)),
    "types" / Pointer(this.types_offset, Table("the class list", this.type_count, _TYPE)),
    "slots" / Pointer(this.slots_offset, Table("the slot list", this.record_count, _SLOT)),
)


def parse_interfaces(part: Part) -> Any:
    return part.parse(_INTERFACES)
