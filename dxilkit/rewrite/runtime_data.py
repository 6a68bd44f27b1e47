"""Rebuilds a library's RDAT part.

The validator builds this part itself and compares bytes. So strings, index arrays and records are stored again in the
order in which DXC meets them, each once.
"""

import struct
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, TypeAlias

from dxilkit import limits
from dxilkit.container.enums import CLASSES, UNSET, name_in
from dxilkit.container.part import Part
from dxilkit.container.rdat import parse_rdat
from dxilkit.container.rdat_tables import Tables
from dxilkit.data.flags import FLAGS
from dxilkit.native import NONE
from dxilkit.reflection.analysis import Analysis
from dxilkit.rewrite.changes import Changes, validator_of
from dxilkit.stages import STAGES, stage_name
from dxilkit.text import encode

_STRINGS, _INDICES, _RESOURCES, _FUNCTIONS, _RAW_BYTES, _SUBOBJECTS = range(1, 7)
_NODE_IDS, _IO_ATTRIBUTES, _NODE_ATTRIBUTES, _NODE_IO, _NODES = range(7, 12)
_ELEMENTS = 13

# The words of a record that refer to something, in the order that DXC stores those things: a string, an array of
# strings or of numbers, one record of a table, or (in a list) an array of such records.
_References: TypeAlias = dict[int, str | int | list[int]]
_SIGNATURES: _References = {0: [_ELEMENTS], 1: [_ELEMENTS]}
_REFERENCES: dict[int, _References] = {
    _SUBOBJECTS: {1: "string"},
    _NODE_IDS: {0: "string"},
    _NODE_IO: {1: [_IO_ATTRIBUTES]},
    _NODES: {2: [_NODE_ATTRIBUTES], 4: [_NODE_IO], 3: [_NODE_IO]},
    _ELEMENTS: {0: "string", 1: "numbers"},
    # The stages' tables, which only preview compilers write.
    **dict.fromkeys((14, 15, 18), _SIGNATURES),
    **{table: _SIGNATURES | {2: [_ELEMENTS]} for table in (16, 17)},
    19: {0: "numbers"},
    21: {0: "numbers"},
    20: _SIGNATURES | {6: "numbers"},
}
# More of them, by table and by the kind in the record's first word.
_REFERENCES_BY_KIND: dict[tuple[int, int], _References] = {
    (_SUBOBJECTS, 8): {2: "string", 3: "strings"},
    (_SUBOBJECTS, 11): {3: "string", 4: "string", 5: "string"},
    (_IO_ATTRIBUTES, 1): {1: _NODE_IDS},
    **{(_NODE_ATTRIBUTES, kind): {1: _NODE_IDS} for kind in (1, 3)},
    **{(_NODE_ATTRIBUTES, kind): {1: "numbers"} for kind in (2, 4, 7)},
}
# Each stage's table, and the word of its record that holds the bytes of groupshared memory.
_STAGE_TABLES = {
    "node": (_NODES, 1), "vertex": (14, None), "pixel": (15, None), "hull": (16, None), "domain": (17, None),
    "geometry": (18, None), "compute": (19, 1), "mesh": (20, 7), "amplification": (21, 1),
}  # fmt: skip
_KNOWN_SECTIONS = {*range(_STRINGS, _NODES + 1), *_REFERENCES}
# Shader models, as 16 × major + minor, that no operation in the code need call for.
_STAGE_MODELS = {
    **dict.fromkeys(STAGES[STAGES.index("raygeneration") : STAGES.index("mesh")], 0x63),
    "mesh": 0x65, "amplification": 0x65, "node": 0x68,
}  # fmt: skip
_FLAG_MODELS = {"shading_rate": 0x64, "groupshared_atomic64": 0x66, "advanced_textures": 0x67, "writable_msaa": 0x67}
_CLASS, _ID, _RESOURCE_NAME = 0, 2, 6
_NAME, _BARE_NAME, _USED, _CALLED, _STAGE, _, _, _FEATURES, _MORE_FEATURES, _STAGE_MASK, _TARGET, _, _INFO = range(13)


def rebuild_runtime_data(part: Part, changes: Changes) -> bytes:
    return _Rebuilder(part, changes).data()


class _Rebuilder:
    def __init__(self, part: Part, changes: Changes) -> None:
        self.part, self.changes, self.tables = part, changes, Tables(part)
        if unknown := [kind for kind in self.tables if kind not in _KNOWN_SECTIONS]:
            raise part.error(f"section {unknown[0]} is of an unknown kind, and cannot be rebuilt")
        self.strings, self.string_offsets = bytearray(1), {"": 0}
        self.indices: list[int] = []
        self.index_offsets: dict[tuple[int, ...], int] = {}
        self.records: dict[int, dict[tuple[int, ...], int]] = {kind: {} for kind in self.tables}

        described, module = parse_rdat(part), changes.after.program.module
        self.rows = self._copy_resources()
        called = {name for function in described.functions for name in function.dependencies}
        for name in filter(called.__contains__, map(module.value_name, range(module.tables.module_values))):
            self._string(name or "")
        self.bodies = {module.value_name(value): body for value, body in changes.after.bodies.items()}
        self.mentions = defaultdict(list)
        for mention in changes.after.mentions:
            self.mentions[mention.body].append(mention)
        for index in range(len(described.functions)):
            self._copy_function(self._words(_FUNCTIONS, index))
        for index in range(self.tables.count(_SUBOBJECTS)):
            self._store(_SUBOBJECTS, self._words(_SUBOBJECTS, index))

    def data(self) -> bytes:
        contents = {_STRINGS: bytes(self.strings), _INDICES: _packed(self.indices)}
        for kind, records in self.records.items():
            if records:
                stride = 4 * len(next(iter(records)))
                contents[kind] = _packed([len(records), stride, *(word for record in records for word in record)])
        if _RAW_BYTES in self.tables:
            contents[_RAW_BYTES] = self.tables.section(_RAW_BYTES).data
        padded = [(kind, data + bytes(-len(data) % 4)) for kind in self.tables if (data := contents.get(kind))]
        bodies = [_packed([kind, len(data)]) + data for kind, data in padded]
        *offsets, _ = accumulate(map(len, bodies), initial=8 + 4 * len(bodies))
        return b"".join([self.part.data[:4], _packed([len(bodies), *offsets]), *bodies])

    def _copy_resources(self) -> dict[tuple[str, int], int]:
        """Store the resources that are kept, and give each one's new row by its class and new id."""
        rows = {}
        for index in range(self.tables.count(_RESOURCES)):
            words = self._words(_RESOURCES, index)
            if (key := (name_in(CLASSES, words[_CLASS]), words[_ID])) in self.changes.unused.ids:
                words[_ID] = self.changes.unused.ids[key]
                words[_RESOURCE_NAME] = self._string(self.tables.string(words[_RESOURCE_NAME]))
                rows[key[0], words[_ID]] = self._store(_RESOURCES, words)
        return rows

    def _copy_function(self, words: list[int]) -> None:
        name, changes = self.tables.string(words[_NAME]), self.changes
        if name not in self.bodies:
            raise self.part.error(f"the function {name} is not in the module")
        body, stage, program = self.bodies[name], stage_name(words[_STAGE]), changes.after.program
        words[_NAME], words[_BARE_NAME] = self._string(name), self._string(self.tables.string(words[_BARE_NAME]))
        used = (program.resources[it.resource] for it in self.mentions[body] if it.resource != NONE)
        rows = sorted({self.rows[key] for it in used if (key := (it.class_, it.id)) in self.rows})
        words[_USED] = self._array(rows) if rows else UNSET
        names = {program.module.value_name(it.value) for it in self.mentions[body] if it.value != NONE}
        called = [self._string(callee) for callee in self.tables.strings(words[_CALLED]) if callee in names]
        words[_CALLED] = self._array(called) if called else UNSET

        before, after = _needs(changes.before, body, stage), _needs(changes.after, body, stage)
        features = words[_MORE_FEATURES] << 32 | words[_FEATURES]
        features = changes.carry_over(features, before.flags, after.flags, as_features=True)
        words[_MORE_FEATURES], words[_FEATURES] = divmod(features, 1 << 32)
        words[_STAGE_MASK] |= after.stages & ~before.stages
        if after.model < before.model:
            words[_TARGET] = min(words[_TARGET], words[_TARGET] & ~0xFF | after.model)
        if len(words) > _INFO and words[_INFO] != UNSET and stage in _STAGE_TABLES:
            table, memory = _STAGE_TABLES[stage]
            info = self._words(table, words[_INFO])
            if memory and memory < len(info):
                info[memory] = changes.after.function(after.value).usage.groupshared_bytes
            words[_INFO] = self._store(table, info)
        self._store(_FUNCTIONS, words)

    def _words(self, table: int, index: int) -> list[int]:
        if index >= self.tables.count(table):
            raise self.part.error(f"a reference to record {index} of table {table}, which is not there")
        section = self.tables.section(table)
        stride = section.word("a table's stride", 4)
        self.part.check_limit(stride, limits.MAX_RUNTIME_RECORD_BYTES, f"bytes in a record of table {table}")
        return list(section.words(f"table {table}", 8 + index * stride, max(1, stride // 4)))

    def _store(self, table: int, words: list[int]) -> int:
        """Store a record of the old part, after all that it refers to."""
        for at, kind in (_REFERENCES.get(table, {}) | _REFERENCES_BY_KIND.get((table, words[0]), {})).items():
            if at < len(words) and words[at] != UNSET:
                words[at] = self._copy(kind, words[at])
        return self.records[table].setdefault(tuple(words), len(self.records[table]))

    def _copy(self, kind: str | int | list[int], reference: int) -> int:
        if isinstance(kind, int):
            return self._store(kind, self._words(kind, reference))
        if kind == "string":
            return self._string(self.tables.string(reference))
        items = self.tables.indices(reference)
        if kind == "numbers":
            return self._array(items)
        return self._array([self._copy(kind[0] if isinstance(kind, list) else "string", item) for item in items])

    def _string(self, text: str) -> int:
        if text not in self.string_offsets:
            self.string_offsets[text] = len(self.strings)
            self.strings += encode(text) + b"\0"
        return self.string_offsets[text]

    def _array(self, items: Sequence[int]) -> int:
        if (key := tuple(items)) not in self.index_offsets:
            self.index_offsets[key] = len(self.indices)
            self.indices += len(items), *items
        return self.index_offsets[key]


def _needs(analysis: Analysis, body: int, stage: str | None) -> Any:
    """A function's row of the analysis, with the flags, model and stages that RDAT gives it.

    From validator 1.8 they include its callees', and more of them raise the model.
    """
    program, (row,) = analysis.program, analysis.batch.rows("functions", body, body + 1)
    validator, flags, models, stages = validator_of(program), row.flags, [row.model], row.stages
    if validator >= (1, 8):
        scope = analysis.function(row.value)
        flags, stages = scope.flags, scope.stages
        models += [16 * scope.model[0] + scope.model[1], _STAGE_MODELS.get(stage or "", 0)]
        models += [model for flag, model in _FLAG_MODELS.items() if flags & FLAGS[flag]]
        if row.entry != NONE and (wave_size := program.entry_records[row.entry].properties.get("wave_size")):
            models.append(0x68 if wave_size["max"] != wave_size["min"] else 0x66)
        if flags & FLAGS["derivatives"] and stage in ("compute", "mesh", "amplification"):
            models.append(0x66)
    if flags & FLAGS["low_precision"] and not program.min_precision:
        models.append(0x62)
    if flags & FLAGS["barycentrics"]:
        models.append(0x61)
    last = "callable" if validator < (1, 5) else "amplification" if validator < (1, 8) else "node"
    possible = 1 << STAGES.index(stage) if stage and stage != "library" else (2 << STAGES.index(last)) - 1
    return row._replace(flags=flags, model=max(models), stages=stages & possible)


def _packed(words: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(words)}I", *words)
