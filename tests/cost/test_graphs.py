"""Loops, trips and liveness, held against their definitions on random programs."""

import operator
import random

import pytest
from cost.programs import PREDICATES, SHAPES, module
from fold.test_graph import reached

import dxilkit
from dxilkit.native import analyse


def random_graph(chance):
    """No edge leads to the entry. Far jumps make many of the loops irreducible."""
    size, reach = chance.randint(2, 30), chance.choice([2, 4, 30])
    counts = chance.choices([0, 1, 2, 4], [1, 8, 14, 1], k=size)
    counts[0] = max(counts[0], 1)
    return [
        [1 + (block + chance.randint(-reach, reach)) % (size - 1) for _ in range(count)]
        for block, count in enumerate(counts)
    ]


def preorder(successors, block, found):
    found.append(block)
    for following in successors[block]:
        if following not in found:
            preorder(successors, following, found)
    return found


def plain_loops(successors, blocks, parent=None, depth=1):
    """Each largest set of `blocks` that all reach each other, as (header, parent's header, depth, is irreducible)."""
    inside = [[to for to in targets if to in blocks] for targets in successors]
    after = {block: set().union(*(reached(inside, to) for to in inside[block])) for block in blocks}
    runnable, taken = reached(successors, 0), set()
    for header in blocks:
        if header in after[header] and header not in taken:
            loop = [block for block in blocks if block in after[header] and header in after[block]]
            taken.update(loop)
            entries = {to for block in runnable.difference(loop) for to in successors[block] if to in loop}
            yield header, parent, depth, entries != {header}
            yield from plain_loops(successors, loop[1:], header, depth + 1)


def test_loops_and_their_nesting():
    irreducible = deepest = 0
    for seed in range(400):
        successors = random_graph(random.Random(seed))
        blocks = [[("op", f"test{at}"), ("go", f"test{at}", *targets)] for at, targets in enumerate(successors)]
        wanted = set(plain_loops(successors, preorder(successors, 0, [])))

        batch = analyse([module(blocks)], "charges")
        loops, row = batch.rows("loops"), batch.rows("costs")[0]

        headers = [*(loop.header for loop in loops), None]
        assert {(one.header, headers[one.parent], one.depth, one.is_irreducible) for one in loops} == wanted, seed
        assert (row.loop_count, row.loop_depth) == (len(wanted), max((loop[2] for loop in wanted), default=0))
        irreducible, deepest = irreducible + sum(loop[3] for loop in wanted), max(deepest, row.loop_depth)
    assert irreducible > 100 and deepest > 4


def random_program(chance):
    """Every value is used only where its definition dominates, and each phi chooses between different values."""
    successors = random_graph(chance)
    runnable = preorder(successors, 0, [])
    cut_off = {block: set(runnable) - reached(successors, 0, block) - {block} for block in runnable}
    made = {block: [f"v{block}.{number}" for number in range(chance.randint(1, 4))] for block in runnable}
    blocks = [[("go", 0)] for _ in successors]
    for block in runnable:
        known = [name for other in runnable if block in cut_off[other] for name in made[other]]
        sources = [other for other in runnable if block in successors[other]]
        phis = [f"p{block}.{number}" for number in range(chance.randint(0, 2) if len(sources) > 1 else 0)]
        code = [("phi", name, {source: chance.choice(made[source]) for source in sources}) for name in phis]
        for number, name in enumerate(made[block]):
            code.append(("op", name, *(phis if number == 0 else chance.sample(known, min(len(known), 3)))))
            known = [*known, name]
        blocks[block] = [*code, ("go", chance.choice(known), *successors[block])]
    return blocks, runnable


def plain_peak(blocks, runnable):
    """Sets of live values, passed backwards until none grows."""
    live_in, peak, grew = {block: set() for block in runnable}, 0, True
    while grew:
        grew = False
        for block in runnable:
            *code, (_, condition, *targets) = blocks[block]
            live = set().union(*(live_in[to] for to in targets))
            live |= {one[2][block] for to in targets for one in blocks[to] if one[0] == "phi"}
            live |= {condition} if len(targets) != 1 else set()
            for kind, name, *operands in reversed(code):
                peak = max(peak, len(live))
                live = live - {name} | set(operands if kind == "op" else ())
            peak, grew, live_in[block] = max(peak, len(live)), grew or live != live_in[block], live
    return peak


def test_the_most_values_that_are_live_at_once():
    peaks = []
    for seed in range(400):
        blocks, runnable = random_program(random.Random(seed))
        peaks.append(plain_peak(blocks, runnable))

        assert dxilkit.load(module(blocks)).estimates.est_live == peaks[-1], seed
    assert len(set(peaks)) > 15


def plain_trips(first, kind, step, predicate, bound, tests_first):
    """Run the loop. None if it goes on for long."""
    relation = getattr(operator, predicate[-2:])
    operation = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "lshr": operator.rshift}[kind]

    def read(number):
        return (number + 2**31) % 2**32 - 2**31 if predicate[0] == "s" else number % 2**32

    counter = first % 2**32
    for trips in range(1000):
        following = operation(counter, step) % 2**32
        if not relation(read(counter if tests_first else following), read(bound)):
            return trips + (not tests_first)
        counter = following
    return None


def test_trips_are_those_of_running_the_loop():
    known = 0
    for seed in range(600):
        chance = random.Random(seed)
        first, bound, step = chance.randint(-40, 300), chance.randint(-40, 300), chance.randint(1, 5)
        kind, predicate = chance.choice(["add", "add", "sub", "mul", "lshr"]), chance.choice(list(PREDICATES))
        tests_first, move = chance.random() < 0.5, [("op", "work", "i"), (kind, "next", "i", step)]
        if (wanted := plain_trips(first, kind, step, predicate, bound, tests_first)) is None or (kind, step) == (
            "mul",
            1,
        ):
            continue
        if tests_first:
            header = [("phi", "i", {0: first, 2: "next"}), (predicate, "more", "i", bound), ("go", "more", 2, 3)]
            loop = [header, [*move, ("go", 0, 1)]]
        else:
            header = [("phi", "i", {0: first, 2: "next"}), ("go", 0, 2)]
            loop = [header, [*move, (predicate, "more", "next", bound), ("go", "more", 1, 3)]]

        (found,) = dxilkit.load(module([[("go", 0, 1)], *loop, [("go", 0)]])).cost.loops

        assert found.trips == wanted, seed
        known += wanted > 3
    assert known > 60


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.__name__)
def test_thousands_of_blocks_take_steps_in_proportion(set_limit, shape):
    """With no steps to spare, only the two for each instruction are left."""
    set_limit("MAX_ANALYSIS_STEPS", 0)

    estimates = dxilkit.load(module(shape(2000))).estimates

    assert estimates.loop_count == (2000 if "loops" in shape.__name__ else 0)
    assert estimates.loop_depth == {"nested_loops": 2000, "counted_loops": 1}.get(shape.__name__, 0)
    assert estimates.est_insts > 2000 and estimates.est_live <= 4


def test_many_values_through_many_blocks_meet_the_limit_and_keep_the_loops(set_limit):
    set_limit("MAX_ANALYSIS_STEPS", 0)
    names = [f"kept{number}" for number in range(600)]
    steps = [[("go", 0, at + 1)] for at in range(1, 600)]
    uses = [*(("op", f"use of {name}", name) for name in names), ("go", "kept0", 600, 601)]

    shader = dxilkit.load(module([[*(("op", name) for name in names), ("go", 0, 1)], *steps, uses, [("go", 0)]]))

    assert shader.estimates == (1, 1, None, None, None, None, "its code is past the limits of the analysis")
    assert [loop.est_cycles for loop in shader.cost.loops] == [None]
