"""The native reader against the small writer. The decoder hands over an attribute block's records as they are."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from native.bitstream import CHAR6, Abbreviation, Block, Record, write
from native.modules import ATTRIBUTES, MODULE

import dxilkit
from dxilkit.errors import Origin
from dxilkit.ir.module import Module

NUMBERS = st.integers(0, 40) | st.integers(0, 2**64 - 1)
ELEMENTS = st.one_of(
    st.tuples(st.just("fixed"), st.integers(1, 64)), st.tuples(st.just("vbr"), st.integers(2, 32)), st.just(("char6",))
)
SCALARS = ELEMENTS | st.tuples(st.just("literal"), NUMBERS) | st.sampled_from([("fixed", 0), ("vbr", 0)])
TAILS = st.just(()) | st.just((("blob",),)) | st.tuples(st.just(("array",)), ELEMENTS)
FIELDS = st.builds(lambda scalars, tail: (("vbr", 6), *scalars, *tail), st.lists(SCALARS, max_size=5), TAILS)


def values_of(encoding, width=0):
    if encoding == "literal" or (encoding != "char6" and not width):
        return st.just(width)
    return {"fixed": st.integers(0, 2**width - 1), "vbr": NUMBERS, "char6": st.sampled_from(CHAR6.encode())}[encoding]


def draw_record(draw, number, fields):
    operands = []
    for at, field in enumerate(fields[1:], 1):
        if field[0] in ("array", "blob"):
            element = ("fixed", 8) if field[0] == "blob" else fields[at + 1]
            operands += draw(st.lists(values_of(*element), max_size=12))
            break
        operands.append(draw(values_of(*field)))
    return Record(draw(st.integers(0, 5000)), operands, number, fields)


def records_read(*entries):
    tables = Module(write(Block(MODULE, list(entries))), Origin("made.bc")).tables
    return [(row["code"], tables.words[row["start"] :][: row["count"]].tolist()) for row in tables.records]


@given(st.data(), st.lists(FIELDS, max_size=3), st.lists(FIELDS, max_size=3), st.integers(4, 32))
def test_every_encoding_reads_back(data, shared, local, width):
    known = [(("vbr", 6), ("array",), ("vbr", 6)), *shared, *local]
    choices = data.draw(st.lists(st.integers(0, len(known) - 1), max_size=8))
    records = [draw_record(data.draw, 3 + choice, known[choice]) for choice in choices]
    info = Block(0, [Record(1, [77]), *map(Abbreviation, local), Record(1, [ATTRIBUTES]), *map(Abbreviation, shared)])
    unknown = Block(77, [Block(78, [Record(1, [2, 3])])], 2)
    block = Block(ATTRIBUTES, [*map(Abbreviation, local), unknown, *records], width)

    assert records_read(info, unknown, block, block) == 2 * [(record.code, record.operands) for record in records]


def test_an_abbreviation_ends_with_its_block():
    fields = (("literal", 1), ("fixed", 3))
    use = Record(1, [5], 4, fields)

    with pytest.raises(dxilkit.FormatError, match="abbreviation 4"):
        records_read(Block(ATTRIBUTES, [Abbreviation(fields), use]), Block(ATTRIBUTES, [use]))


@pytest.mark.parametrize(
    "fields",
    [
        (),
        (("array",), ("fixed", 8)),
        (("literal", 1), ("array",)),
        (("literal", 1), ("array",), ("fixed", 0)),
        (("literal", 1), ("array",), ("literal", 7)),
        (("literal", 1), ("array",), ("blob",)),
        (("literal", 1), ("blob",), ("fixed", 8)),
        (("vbr", 1),),
        (("vbr", 33),),
        (("fixed", 65),),
        (("literal", 1),) * 65,
    ],
)
def test_an_unsound_abbreviation_is_refused(fields):
    with pytest.raises(dxilkit.FormatError, match="abbreviation"):
        records_read(Block(ATTRIBUTES, [Abbreviation(fields)]))


def test_a_count_is_not_trusted():
    claims_a_trillion = Record(1, [2**40], 3, (("vbr", 6), ("vbr", 6)))

    with pytest.raises(dxilkit.FormatError, match="1,099,511,627,776 operands runs past"):
        records_read(Block(ATTRIBUTES, [claims_a_trillion]))


def test_a_number_ends_within_64_bits():
    with pytest.raises(dxilkit.FormatError, match="over 64 bits"):
        records_read(Block(ATTRIBUTES, [Record(1, [2**70])]))
