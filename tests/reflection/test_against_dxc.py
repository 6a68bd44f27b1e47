"""Every fixture against DXC's own text, and the parts that repeat the metadata against each other."""

import re
from functools import cache

import pytest
from reflection import samples
from reflection.samples import walk
from support import dumpbin, expected

from dxilkit.data.flags import FEATURES, feature_mask
from dxilkit.reflection.bindings_table import table_order, table_row

shader = cache(samples.shader)
every_fixture = pytest.mark.parametrize("name", [name for name, row in expected().items() if "dumpbin_sha256" in row])


def block(text, title):
    """The rows of a table in the disassembly's header."""
    found = re.search(rf"^; {title}\n;\n; Name .*\n; -.*\n((?:; \S.*\n|;  .*\n)*)", text, re.MULTILINE)
    return found[1].splitlines() if found else []


@every_fixture
def test_bindings_are_those_that_dxc_prints(name):
    loaded = shader(name)
    rows = [table_row(resource) for resource in sorted(loaded.bindings, key=table_order)]

    printed = ["".join(line[1:].split()) for line in block(dumpbin(name), "Resource Bindings:")]
    assert ["".join(row) for row in rows] == printed
    assert loaded.warnings == ()


@every_fixture
def test_variables_lie_where_dxc_says(name):
    lines = re.findall(r"^; +(?:\w+ )?\w+ ([\w$:]+)(?:\[\d+\])?; *; Offset: *(\d+)", dumpbin(name), re.MULTILINE)
    variables = [one for resource in shader(name).resources for one in walk(resource.variables)]

    found = [(one.name, one.offset) for one in variables if one.rows and not one.bits]
    assert sorted(found) == sorted((field, int(offset)) for field, offset in lines)


@every_fixture
def test_interpolation_is_what_dxc_prints(name):
    header = "; Name                 Index             InterpMode DynIdx\n; -.*\n"
    tables = re.findall(rf"{header}((?:; \w.*\n)*)", dumpbin(name))
    printed = re.findall(r"^; (\S+) +(\d+) ([a-z ]{22})", "".join(tables), re.MULTILINE)

    rows = {(row.semantic.lower(), row.index, row.interpolation) for rows in shader(name).signatures for row in rows}
    stored = {(semantic, index) for semantic, index, _ in rows}
    wanted = {(semantic.lower(), int(index), mode.strip() or None) for semantic, index, mode in printed}
    assert {row for row in wanted if row[:2] in stored} <= rows


@every_fixture
def test_metadata_psv0_and_rdat_agree_on_the_bindings(name):
    loaded = shader(name)
    bindings = sorted(loaded.bindings, key=table_order)

    if state := loaded.pipeline_state:
        stored = [(one.resource_class, one.space, one.lower, one.count) for one in state.resources]
        assert stored == [(one.class_, one.space, one.register, one.count) for one in bindings]
        assert all(one.kind in (None, declared.kind) for one, declared in zip(state.resources, bindings, strict=True))
    if data := loaded.runtime_data:
        stored = [(one.name, one.resource_class, one.id, one.kind, "counter" in one.flags) for one in data.resources]
        assert stored == [(one.name, one.class_, one.id, one.kind, one.counter) for one in bindings]
        for one, declared in zip(data.resources, bindings, strict=True):
            if declared.register is not None:
                assert (one.space, one.lower, one.count) == (declared.space, declared.register, declared.count)
    assert state or data or not loaded._container.part("PSV0", "RDAT")


@every_fixture
def test_features_are_those_that_dxc_prints_and_that_the_flags_imply(name):
    loaded, text = shader(name), dumpbin(name)
    if part := loaded._container.part("SFI0"):
        printed = tuple(one.name for one in FEATURES.values() if f";       {one.description}\n" in text)
        assert loaded.features == printed
        assert feature_mask(loaded._reflection.head.flags) == int.from_bytes(part.data, "little")


@every_fixture
def test_counters_and_histograms_are_those_of_dxc(name):
    document, wanted = shader(name).to_dict(), expected()[name]

    assert all(document[key] == wanted[key] for key in ("counters", "llvm_ops", "dxil_ops"))
    assert sum(function["counters"]["insts"] for function in document["functions"]) == wanted["counters"]["insts"]
