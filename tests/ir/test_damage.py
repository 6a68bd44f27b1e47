"""Whatever a module's records hold, reading it gives an answer or a dxilkit.Error."""

import contextlib

import pytest
from ir.building import FIRST_TYPE, build, named, node, printed, variable
from ir.mutation import bitcode_of, mutated, touch_everything
from native.bitstream import Block, Record
from native.modules import ARRAY, I32, I32_POINTER, RET, back, text

import dxilkit
from dxilkit import FormatError, LimitError, limits

DEEP = 5000


def sums(*operands):
    """An i32 constant for each pair of value numbers, after the number 1, which is value 1."""
    return [Record(1, [I32]), Record(4, [2]), *(Record(10, [0, left, right]) for left, right in operands)]


def test_a_constant_that_contains_itself():
    with pytest.raises(LimitError, match=r"tiny\.bc.*contains itself"):
        build(constants=sums((2, 1))).value(2)


@pytest.mark.parametrize("order", [iter, reversed])
def test_a_deep_constant_fails_from_either_end(order):
    module = build(constants=sums(*((number, 1) for number in range(1, DEEP))))

    with pytest.raises(LimitError, match="nests more than"):
        list(map(module.value, order(range(DEEP))))


def test_a_constant_that_doubles_at_each_level():
    with pytest.raises(LimitError, match="items"):
        build(constants=sums(*((number, number) for number in range(1, 60)))).value(60)


@pytest.mark.parametrize("record", [Record(7, [99] * 4), Record(7, [0] * 3), Record(22, [1]), Record(10, [0])])
def test_a_malformed_constant(record):
    with pytest.raises(FormatError):
        build(constants=[Record(1, [ARRAY]), record]).value(1)


def test_a_huge_zero_array_is_printed_but_not_listed():
    types, constants = [Record(11, [2**29, I32])], [Record(1, [FIRST_TYPE]), Record(2, [])]
    module = build(types=types, globals=[variable(FIRST_TYPE, 2)], constants=constants)

    assert "[536870912 x i32] zeroinitializer" in printed(module)
    with pytest.raises(LimitError):
        _ = module.value(2).numbers


@pytest.mark.parametrize(
    "nodes",
    [
        [node(0)],
        [node(), *(node(number) for number in range(DEEP))],
        [node(), *(node(number, number) for number in range(60))],
    ],
    ids=["cyclic", "deep", "doubling"],
)
def test_endless_metadata_is_printed_but_not_unpacked(nodes, monkeypatch):
    monkeypatch.setattr(limits, "MAX_METADATA_ITEMS", 10_000)
    module = build(metadata=[*nodes, *named("root", len(nodes) - 1)])

    assert f"\n!{len(nodes) - 1} = " in printed(module)
    with pytest.raises(LimitError):
        module.data("root")


@pytest.mark.parametrize("metadata", [[node(7), *named("a", 0)], named("a", 0), [Record(1, [65]), *named("a", 0)]])
@pytest.mark.parametrize("read", [printed, lambda module: module.data("a")])
def test_a_bad_metadata_reference(metadata, read):
    with pytest.raises(FormatError, match=r"tiny\.bc"):
        read(build(metadata=metadata))


def test_text_is_capped(monkeypatch):
    monkeypatch.setattr(limits, "MAX_MODULE_TEXT", 100_000)
    module = build(metadata=[Record(1, text("x" * 1000)), node(*[0] * 1000), *named("a", 1)])

    with pytest.raises(LimitError, match="text"):
        printed(module)


def test_the_text_of_a_body_is_capped(monkeypatch):
    monkeypatch.setattr(limits, "MAX_MODULE_TEXT", 100_000)
    name = Block(14, [Record(1, [1, *text("x" * 1000)])])
    external, loads = Record(7, [I32, 2, 0, 0, 0, 0]), [Record(20, [distance, 0, 0]) for distance in range(1, 200)]

    assert printed(build(globals=[external], body=[*loads, RET])).count(" = load i32, i32* @0\n") == len(loads)
    with pytest.raises(LimitError, match="text"):
        printed(build(globals=[external, name], body=[*loads, RET]))


def test_an_address_from_a_later_value_that_is_no_pointer():
    address = Record(43, [0, I32, back(-1), I32_POINTER])

    with pytest.raises(FormatError, match="a pointer is needed, not integer"):
        printed(build(constants=sums(), body=[address, Record(2, [2, 2, 0]), RET]))


@pytest.mark.parametrize(
    ("name", "part"), [("ir/rare.dxil", b"ILDB"), ("features/vs_stereo.vs.dxil", b"STAT")], ids=["rare", "reflection"]
)
def test_damaged_records_raise_only_our_errors(name, part):
    bitcode, printable = bitcode_of(name, part), 0
    for seed in range(40):
        damaged = mutated(bitcode, seed)
        with contextlib.suppress(dxilkit.Error):
            touch_everything(dxilkit.Shader(damaged).module)
        with contextlib.suppress(dxilkit.Error):
            printable += bool(dxilkit.Shader(damaged).disassemble())

    assert 0 < printable < 40
