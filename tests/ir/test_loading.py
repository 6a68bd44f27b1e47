"""LLVM prints a module as it has loaded it, so the forms that other writers choose must come out as DXC's do."""

import pytest
from ir.building import FIRST_TYPE, build, named, node, printed, variable
from native.bitstream import Block, Record
from native.modules import ARRAY, I32, I32_POINTER, RET, text

NULL, UNDEF = Record(2, []), Record(3, [])


@pytest.mark.parametrize(("member", "whole"), [(NULL, "zeroinitializer"), (UNDEF, "undef")])
def test_a_uniform_aggregate_has_one_spelling(member, whole):
    constants = [Record(1, [I32]), member, Record(1, [ARRAY]), Record(7, [2] * 4)]

    assert f"global [4 x i32] {whole}\n" in printed(build(globals=[variable(ARRAY, 3)], constants=constants))


def test_an_aggregate_of_bytes_is_a_string():
    types = [Record(7, [8]), Record(11, [2, FIRST_TYPE])]
    constants = [Record(1, [FIRST_TYPE]), Record(4, [2 * 65]), Record(1, [FIRST_TYPE + 1]), Record(7, [2, 2])]
    module = build(types=types, globals=[variable(FIRST_TYPE + 1, 3)], constants=constants)

    assert 'global [2 x i8] c"AA"\n' in printed(module)


def test_a_constant_address_within_a_variable_is_inbounds():
    constants = [
        Record(1, [I32]), NULL, Record(4, [2]), Record(1, [I32_POINTER]), Record(12, [ARRAY, 0, 1, I32, 3, I32, 4]),
    ]  # fmt: skip
    module = build(globals=[Record(7, [ARRAY, 2, 0, 0, 0, 0]), variable(I32_POINTER, 5)], constants=constants)

    assert "getelementptr inbounds ([4 x i32], [4 x i32]* @0, i32 0, i32 1)" in printed(module)


def test_equal_nodes_are_one_unless_distinct():
    metadata = [node(), node(), Record(5, []), node(0), node(1), *named("all", 3, 4, 2)]

    assert printed(build(metadata=metadata)).endswith(
        "!all = !{!0, !0, !2}\n\n!0 = !{!1}\n!1 = !{}\n!2 = distinct !{}\n"
    )


@pytest.mark.parametrize(
    ("second", "declared"),
    [([I32], "%S = type { i32 }\n\n"), ([I32, I32], "%S = type { i32 }\n%S.0 = type { i32, i32 }\n\n")],
)
def test_structs_of_one_name_merge_or_are_numbered(second, declared):
    types = [Record(19, text("S")), Record(20, [0, I32]), Record(19, text("S")), Record(20, [0, *second])]
    variables = [Record(7, [FIRST_TYPE + offset, 2, 0, 0, 0, 0]) for offset in (0, 1)]

    assert printed(build(types=types, globals=variables)).startswith(f"\n{declared}")


def test_an_overlong_constant_expression_takes_its_first_fields():
    vector = [Record(1, [FIRST_TYPE]), UNDEF, Record(15, [4, 2, 3, I32, 2])]
    constants = [Record(1, [I32]), Record(4, [14]), Record(4, [2]), *vector]
    module = build(types=[Record(12, [2, I32])], globals=[variable(FIRST_TYPE, 5)], constants=constants)

    assert "insertelement (<2 x i32> undef, i32 7, i32 1)" in printed(module)


def test_debug_information_with_no_version_is_dropped():
    body = [RET, Record(35, [7, 1, 1, 0])]

    assert printed(build(metadata=[node(), *named("llvm.dbg.cu", 0)], body=body)).endswith("  ret void\n}\n")


@pytest.mark.parametrize(("shuffle", "order"), [([], "%2, %1, %0"), ([1, 2, 0], "%0, %2, %1"), ([1, 0], "%2, %1, %0")])
def test_predecessors_follow_the_use_list(shuffle, order):
    uses = [Block(18, [Record(2, [*shuffle, 3])])] if shuffle else []

    assert f"; preds = {order}\n" in printed(build(body=[*[Record(11, [3])] * 3, RET, *uses], blocks=4))
