"""Brings a module's metadata and declarations up to date with its edited code. STAT's module gets the same edits."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence

from dxilkit.container.enums import CLASSES, FORMATS, SEMANTIC_KINDS, name_in, number_in
from dxilkit.container.psv import TableEdit
from dxilkit.counters import Counters
from dxilkit.ir.codes import ConstantCode, TypeCode
from dxilkit.reflection.annotations import StructAnnotation
from dxilkit.reflection.dxil_module import DxilModule
from dxilkit.reflection.entries import INTERPOLATIONS, SIGNATURES, Element, Entry
from dxilkit.reflection.properties import Tag
from dxilkit.reflection.scope import ResourceUse
from dxilkit.reflection.variable_use import reach
from dxilkit.reflection.view_id import ViewIdState, read_view_id_state
from dxilkit.rewrite.changes import Changes, Unused
from dxilkit.rewrite.writer.draft import Constant, Draft, Linked, Metadata, Value
from dxilkit.rewrite.writer.numbering import post_order, roots

_SIGNATURES, _RESOURCES, _PROPERTIES = 2, 3, 4  # in an entry point's record
_ELEMENT_PROPERTIES, _STREAM_TAG, _INDEXED_TAG, _USED_TAG = 10, 0, 2, 3
_STRUCT_ANNOTATIONS, _FUNCTION_ANNOTATIONS = 0, 1
_FIELD_USED_TAG = 9


def drop_unused(draft: Draft, program: DxilModule, unused: Unused) -> None:
    """Remove the unused resources and globals from a draft that was loaded from `program`.

    A definition stays, because the runtime may call it, and so does what another global or the metadata names.
    """
    _renumber_resources(draft, program, unused)
    rows = zip(program.resources, program.resource_rows, strict=True)
    symbols = {draft.values[row.symbol] for it, row in rows if it in unused and row.symbol >= 0}
    dropped = {value for value in draft.globals if value in symbols or value.name in unused.names}
    dropped -= set(draft.definitions)
    for node in _annotation_lists(draft, _FUNCTION_ANNOTATIONS):
        pairs = zip(node.fields[1::2], node.fields[2::2], strict=False)
        node.fields[1:] = [item for pair in pairs if not (pair[0] and pair[0].value in dropped) for item in pair]
    dropped.difference_update(post_order(roots(draft), Linked))
    draft.globals = [value for value in draft.globals if value not in dropped]


def describe_code(draft: Draft, program: DxilModule, changes: Changes) -> None:
    """Update the flags, the signatures' masks, the view ID state and the counters."""
    if program.entry_rows:
        record = draft.named_metadata["dx.entryPoints"][0]
        if (flags := changes.flags(program.flags)) != program.flags:
            tags = {Tag.FLAGS: draft.integer(flags, 64) if flags else None}
            record.fields[_PROPERTIES] = _with_tags(draft, record.fields[_PROPERTIES], tags)
        if program.entry and (signatures := record.fields[_SIGNATURES]):
            lists = signatures.items
            for at, (name, node) in enumerate(zip(SIGNATURES, lists, strict=False)):
                lists[at] = node and _updated_signature(draft, node, name, program.entry, changes)
            record.fields[_SIGNATURES] = draft.node(lists)
    if changes.influence:
        edit_view_id_state(draft, program, changes.influence.narrow, {}, changes.has_view_id)
    store_counters(draft, changes.after.counters)


def store_counters(draft: Draft, counters: Counters) -> None:
    if "dx.counters" in draft.named_metadata:
        pairs = counters.items()
        draft.named_metadata["dx.counters"] = [draft.node([item for pair in pairs if pair[1] for item in pair])]


def edit_view_id_state(
    draft: Draft, program: DxilModule, edit: TableEdit, sizes: Mapping[tuple[str, int], int], has_view_id: bool
) -> None:
    """Pass each table of `dx.viewIdState` through `edit`. `sizes` are the signatures' sizes that change."""
    if state := read_view_id_state(program):
        tables = {key: list(edit(*key, masks)) for key, masks in state.tables.items()}
        words = ViewIdState({**state.sizes, **sizes}, tables).words(program.stage, has_view_id)
        type_ = draft.type(TypeCode.ARRAY, draft.integer_type(32), length=len(words))
        array = Constant(type_, ConstantCode.DATA, words) if any(words) else Constant(type_, ConstantCode.NULL)
        draft.named_metadata["dx.viewIdState"] = [draft.node([array])]


def declare_signatures(draft: Draft, elements: Mapping[str, Sequence[Element]]) -> None:
    """Replace some signatures of the module's one entry point."""
    record = draft.named_metadata["dx.entryPoints"][0]
    old = record.fields[_SIGNATURES].items if record.fields[_SIGNATURES] else []
    lists = dict.fromkeys(SIGNATURES) | dict(zip(SIGNATURES, old, strict=False))
    for name, listed in elements.items():
        lists[name] = draft.node([_element_record(draft, one) for one in listed]) if listed else None
    record.fields[_SIGNATURES] = draft.node(list(lists.values())) if any(lists.values()) else None


def _element_record(draft: Draft, one: Element) -> Metadata:
    names = (FORMATS, one.type), (SEMANTIC_KINDS, one.kind), (INTERPOLATIONS, one.interpolation)
    type_, kind, mode = (draft.integer(number_in(*pair), 8) for pair in names)
    tags = {_STREAM_TAG: one.stream, _INDEXED_TAG: one.dynamic_mask, _USED_TAG: one.usage_mask}
    place = one.rows, draft.integer(one.columns, 8), one.start_row, draft.integer(one.start_column, 8)
    properties = _with_tags(draft, None, {tag: value for tag, value in tags.items() if value})
    return draft.node([one.id, one.semantic, type_, kind, draft.node(one.indices), mode, *place, properties])


def update_variable_use(draft: Draft, program: DxilModule, changes: Changes) -> None:
    """Clear the mark on each constant buffer variable that is no longer read."""
    reads: dict[str | None, list[tuple[int, int]]] = {}
    for resource, type_ in program.declarations:
        if resource.class_ == "cbuffer" and type_ and resource not in changes.unused:
            use = changes.after.shader.resources.get(("cbuffer", changes.unused.new_id(resource)), ResourceUse())
            reads.setdefault(type_.name, []).extend(reach(use.spans, ()).read)
    layouts = {type_.name: annotation for type_, annotation in program.annotations.items() if type_.name}

    for node in _annotation_lists(draft, _STRUCT_ANNOTATIONS):
        for position in range(1, len(node.fields) - 1, 2):
            name = node.fields[position].value.type.name
            if name in reads and name in layouts:
                items = node.fields[position + 1].items
                for at in _unread_fields(layouts[name], reads[name]):
                    items[1 + at] = _with_tags(draft, items[1 + at], {_FIELD_USED_TAG: None})
                node.fields[position + 1] = draft.node(items)


def _unread_fields(layout: StructAnnotation, reads: list[tuple[int, int]]) -> list[int]:
    """The positions of the fields that are marked as used and not read. A field is taken to reach to the next."""
    starts = sorted({field.offset for field in layout.fields})
    spans = (starts[max(0, bisect_right(starts, start) - 1) : bisect_left(starts, end)] for start, end in reads)
    read = {start for span in spans for start in span}
    return [at for at, field in enumerate(layout.fields) if field.used and field.offset not in read]


def _renumber_resources(draft: Draft, program: DxilModule, unused: Unused) -> None:
    """Declare only the resources that are kept, and give them their new ids in the code too.

    Reading `resources` and `entry_rows` has checked the shape of their records.
    """
    declared, lists = iter(program.resources), []
    for classes in draft.named_metadata.get("dx.resources", ())[:1]:
        for records in classes.items[: len(CLASSES)]:
            pairs = zip(filter(None, records.items if records else ()), declared, strict=False)
            kept = [draft.node([unused.new_id(it), *old.items[1:]]) for old, it in pairs if it not in unused]
            lists.append(draft.node(kept) if kept else None)
    resources = draft.node(lists) if any(lists) else None
    if resources:
        draft.named_metadata["dx.resources"] = [resources]
    else:
        draft.named_metadata.pop("dx.resources", None)
    for _, record in zip(program.entry_rows, draft.named_metadata.get("dx.entryPoints", ()), strict=False):
        record.fields[_RESOURCES] = record.fields[_RESOURCES] and resources
    for call in draft.instructions():
        if call.facts.handle == "by_id":
            class_, old = call.operands[1].bits, call.operands[2].bits
            if class_ is not None and old is not None:
                call.operands[2] = draft.integer(unused.ids.get((name_in(CLASSES, class_), old), old))


def _updated_signature(draft: Draft, node: Metadata, name: str, entry: Entry, changes: Changes) -> Metadata:
    records = []
    for record, element in zip(node.fields, getattr(entry, name), strict=True):
        items, lost = record.items, [changes.lost_columns(name, element, how) for how in ("used", "indexed")]
        if any(lost):
            used, indexed = (element.usage_mask or 0) & ~lost[0], element.dynamic_mask & ~lost[1]
            tags = {_USED_TAG: used or None, _INDEXED_TAG: indexed or None}
            items[_ELEMENT_PROPERTIES] = _with_tags(draft, items[_ELEMENT_PROPERTIES], tags)
        records.append(draft.node(items))
    return draft.node(records)


def _annotation_lists(draft: Draft, tag: int) -> Iterable[Metadata]:
    """The nodes of `dx.typeAnnotations` with this tag. Nothing else refers to them, so they can be edited in place."""
    nodes = draft.named_metadata.get("dx.typeAnnotations", ())
    return (node for node in nodes if node.items and _number(node.items[0]) == tag)


def _with_tags(draft: Draft, node: Metadata | None, new: Mapping[int, Value | int | None]) -> Metadata | None:
    """A list of tags and values with these set, or for None, removed. An empty list is null."""
    items = node.items if node else []
    tags: dict[int | None, Value | int | None] = dict(zip(map(_number, items[::2]), items[1::2], strict=False))
    tags.update(new.items())
    listed = [item for tag, value in tags.items() if value is not None or tag not in new for item in (tag, value)]
    return draft.node(listed) if listed else None


def _number(item: Metadata | None) -> int | None:
    return item.value.bits if item and item.value else None
