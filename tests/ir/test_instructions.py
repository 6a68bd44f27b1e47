"""Instructions share a form when they can, and never get another's."""

from ir.building import FIRST_TYPE, build, printed
from native.bitstream import Block, Record
from native.modules import I32, OPERATION, RET, text

from dxilkit.text import decode

NUMBER = [Record(1, [I32]), Record(4, [14])]


def test_more_forms_than_are_remembered():
    count = 5000
    types, constants = [Record(11, [count, I32])], [Record(1, [FIRST_TYPE]), Record(3, [])]
    indices = [*range(count), *range(count)]
    body = [Record(26, [1 + slot, index]) for slot, index in enumerate(indices)]
    lines = printed(build(types=types, constants=constants, body=[*body, RET])).splitlines()

    assert lines[2:-2] == [
        f"  %{slot} = extractvalue [{count} x i32] undef, {index}" for slot, index in enumerate(indices, 1)
    ]


def test_an_attribute_is_text_whatever_it_holds():
    value = b"$v$b$$\xff$"
    attributes = [Block(10, [Record(3, [1, 1, 4, *text("key"), 0, *value, 0])]), Block(9, [Record(2, [1])])]
    declaration, call = Record(8, [OPERATION, 0, 1, 0, 0, 0, 0, 0]), Record(34, [1, 0, 2, 1])
    module = build(attributes=attributes, globals=[declaration], constants=NUMBER, body=[call, RET])

    assert f'  call void @0(i32 "key"="{decode(value)}" 7)\n' in printed(module)
