"""What the estimates must say of small programs, by reasoning from their source."""

import runpy

import pytest
from cost.programs import module, nested_loops
from support import FIXTURES, ROOT, expected

import dxilkit
from dxilkit.data.operations import operations

RETURN = [("go", 0)]


def load(name):
    return dxilkit.load(FIXTURES / "costs" / f"{name}.dxil")


def estimates(*functions, **options):
    return dxilkit.load(module(*functions, **options)).estimates


@pytest.mark.parametrize(
    ("name", "loops"),
    [
        ("loops.nested", [(1, 12), (2, 40)]),
        ("loops.stepped", [(1, 7), (1, 10)]),
        ("loops.unknown", [(1, None)]),
        ("loops.straight", []),
    ],
)
def test_depths_and_trips(name, loops):
    assert [(loop.depth, loop.trips) for loop in load(name).cost.loops] == loops


@pytest.mark.parametrize("build", ["cs", "od"])
def test_each_way_of_counting_with_and_without_optimisation(build):
    assert [loop.trips for loop in load(f"trips.{build}").cost.loops] == [1_000_000, 9, 5, 8, 6, 20, 5, *[None] * 5]


def test_64_times_the_samples_cost_far_more_in_fewer_instructions():
    few, many = load("taps.few").estimates, load("taps.many").estimates

    assert many.est_insts < few.est_insts and 32 < many.est_cycles / few.est_cycles < 256
    assert [work.runs for work in load("taps.many").cost.work if work.unit == "texture"] == [512]


def test_a_group_of_one_thread_takes_half_a_wave():
    full, lonely = (load(f"loops.{name}").cost for name in ("straight", "lonely"))

    assert lonely.estimates.est_insts == full.estimates.est_insts
    assert [one.runs for one in lonely.work + full.work if one.name == "BufferLoad"] == [32, 1]


def test_only_values_that_differ_between_lanes_take_vector_registers():
    lanes, uniform, indexed = (load(f"registers.{name}") for name in ("lanes", "uniform", "indexed"))

    assert 16 <= lanes.estimates.est_live <= 18 and uniform.estimates.est_live <= 1
    assert 16 <= indexed.estimates.est_live <= 20
    assert indexed.cost.work[0].name == "indexed_read"


def work(count, *operands):
    return [("op", f"work{number}", *operands) for number in range(count)]


def test_a_branch_that_constants_decide_costs_only_its_taken_side():
    def program(number):
        test = [("add", "sum", number, 4), ("ult", "small", "sum", 10), ("go", "small", 1, 2)]
        return [test, [("go", 0, 4)], [*work(50), ("go", "work0", 2, 3)], [("go", 0, 4)], RETURN]

    taken, skipped = estimates(program(6)), estimates(program(5))

    assert skipped[2:] == estimates([RETURN])[2:] and taken.est_insts > 50
    assert skipped.loop_count == taken.loop_count == 1
    assert dxilkit.load(module(program(5))).cost.loops[0][1:3] == (0, 0)


def test_duplicates_and_dead_code_cost_nothing():
    start = [("op", "x"), ("op", "y"), ("urem", "first", "x", "y")]
    wasteful = [("urem", "again", "x", "y"), ("urem", "unused", "y", "x"), ("op", "use", "first", "again")]

    assert estimates([[*start, *wasteful, *RETURN]]) == estimates([[*start, ("op", "use", "first", "first"), *RETURN]])


def test_a_duplicate_on_the_other_side_of_a_branch_is_its_own():
    def side(name, *operands):
        return [("urem", name, *operands), ("op", f"use of {name}", name), ("go", 0, 3)]

    start = [("op", "x"), ("op", "y"), ("go", "x", 1, 2)]
    same, other = ([start, side("left", "x", "y"), side("right", *pair), RETURN] for pair in ("xy", "yx"))

    assert estimates(same) == estimates(other)


def test_each_case_of_a_switch_runs_for_some_waves_and_what_follows_for_all():
    cases = [[("op", f"case{at}"), ("go", 0, 5)] for at in range(1, 5)]
    shader = dxilkit.load(module([[("op", "which"), ("go", "which", 1, 2, 3, 4)], *cases, [("op", "after"), *RETURN]]))

    assert [one.runs for one in shader.cost.work if one.name == "QuadReadLaneAt"] == [1 + 4 * 0.75 + 1]


def test_an_irreducible_loop_has_no_trips_and_counts_as_a_guess():
    step = [("phi", "i", {0: 0, 2: "next"}), ("add", "next", "i", 1), ("ult", "more", "next", 4), ("go", "more", 2, 3)]
    shader = dxilkit.load(module([[("op", "way"), ("go", "way", 1, 2)], step, [*work(20), ("go", 0, 1)], RETURN]))

    (loop,) = shader.cost.loops
    assert (loop.trips, loop.irreducible, loop.unrolled) == (None, True, False)
    assert loop.est_cycles > estimates([[*work(20), *RETURN]]).est_cycles


def test_a_callee_runs_as_often_as_it_is_called():
    shader = load("calls.inner")

    assert shader.estimates[:2] == (2, 2)
    assert {loop.function: loop.trips for loop in shader.cost.loops} == {"blur": 200, "outer": 50}
    assert [one.runs for one in shader.cost.work if one.name == "BufferLoad"] == [50 * 200]
    assert all(
        part.est_cycles > 0.9 * shader.estimates.est_cycles for part in shader.cost.loops + shader.cost.functions
    )


def test_values_that_are_kept_over_a_call_add_to_the_callees():
    callee = [[("op", "a"), ("op", "b"), ("op", "c"), ("op", "all", "a", "b", "c"), ("go", "all")]]
    caller = [[("op", "x"), ("op", "y"), ("call", "z", 0), ("op", "all", "x", "y"), *RETURN]]

    assert estimates(callee, caller).est_live == 3 + 2


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (module([[("call", "x", 1), *RETURN]], [[("call", "x", 0), *RETURN]]), "a function calls itself"),
        (module([[("op", "x"), *RETURN]], operation=400), "it uses an operation whose cost is not known"),
        (module([[("op", "x"), *RETURN]], operation=99_999), "it uses an operation whose cost is not known"),
        ((FIXTURES / "costs/calls.outside.dxil").read_bytes(), "it calls a function that it does not hold"),
    ],
    ids=["recursion", "a newer operation", "a far newer one", "another library"],
)
def test_what_cannot_be_estimated_is_null_with_a_reason(data, reason):
    shader = dxilkit.load(data)

    assert shader.estimates[2:] == (None, None, None, None, reason) and shader.estimates.loop_count is not None
    assert shader.cost.work == () and shader.cost.peak is None and shader.cost.culprit


def test_cycles_that_cannot_be_counted_leave_the_other_figures():
    found = estimates(nested_loops(40))

    assert found.est_cycles is None and "loops multiply" in found.cost_reason and found.est_insts > 80


def test_a_scan_and_a_shader_agree_whatever_else_is_asked():
    names = [name for name in expected() if name.endswith(".dxil")]
    paths = [FIXTURES / name for name in names]
    alone, among_others = (dxilkit.scan(paths, columns=more) for more in (["cost"], ["cost", "usage", "bindings"]))

    for path, row, other in zip(paths, alone, among_others, strict=True):
        wanted = dxilkit.load(path).estimates._asdict()
        assert {name: row[name] for name in wanted} == {name: other[name] for name in wanted} == wanted


def test_the_parts_add_up_and_debug_information_changes_nothing():
    shaders = [one for one in dxilkit.load_all(FIXTURES / "features") if one.estimates and one.estimates.est_cycles]

    for shader in shaders:
        for figure in ("est_insts", "est_cycles"):
            total = sum(getattr(work, figure) for work in shader.cost.work)
            assert total == pytest.approx(getattr(shader.estimates, figure), abs=2), shader
    assert sum(bool(shader.cost.lines) for shader in shaders) > 10


def test_every_price_has_a_prior_and_the_fit_recovers_a_changed_one():
    fitting = runpy.run_path(str(ROOT / "calibration" / "fit.py"))
    groups, priors = fitting["read_priors"]()
    priced = {row.name for table in ("llvm", "dxil", "machine") for row in operations(table).values() if row.insts}
    true = priors["insts"].copy()
    true[0] *= 1.5
    amounts = [{"insts": (1 + 50 * (fitting["np"].arange(len(true)) == at % 3)) / priors["insts"]} for at in range(60)]
    samples = [
        fitting["Sample"]("one", {"insts": 500, "instructions": one["insts"] @ true}, None, one) for one in amounts
    ]

    assert {name for names in groups for name in names} == priced
    assert fitting["fit"](samples, "insts", priors["insts"])[:3] == pytest.approx(true[:3], rel=0.08)
