"""The native graph, held against the definitions."""

import random

import pytest

from dxilkit import _core


def reached(successors, root, without=None):
    found, pending = set(), [root]
    while pending:
        if (node := pending.pop()) != without and node not in found:
            found.add(node)
            pending += successors[node]
    return found


def plain_dominators(successors, root):
    """A node's dominators are those without which it is not reached. The nearest has the most of its own."""
    nodes = reached(successors, root)
    cut_off = {node: nodes - reached(successors, root, node) - {node} for node in nodes}
    above = {node: [other for other in nodes if node in cut_off[other]] for node in nodes}
    nearest = {node: max(above[node], key=lambda other: len(above[other]), default=root) for node in nodes}
    return [nearest.get(node, -1) for node in range(len(successors))]


@pytest.mark.parametrize("seed", range(200))
def test_predecessors_and_dominators_in_both_directions(seed):
    source = random.Random(seed)
    size, reach = source.randint(1, 40), source.choice([2, 5, 40])
    counts = source.choices([0, 1, 2, 5], [1, 8, 12, 1], k=size)
    successors = [[(node + source.randint(-reach, reach)) % size for _ in range(n)] for node, n in enumerate(counts)]
    sources = [[node for node in range(size) for to in successors[node] if to == target] for target in range(size)]
    root = source.randrange(size)

    assert _core.control_flow(successors, root, False) == (sources, plain_dominators(successors, root))
    assert _core.control_flow(successors, root, True) == (sources, plain_dominators(sources, root))


def test_a_deep_chain_whose_end_leads_back_to_every_node():
    size = 100_000
    successors = [*([node + 1] for node in range(size - 1)), list(range(size))]

    assert _core.control_flow(successors, 0, False)[1] == [0, *range(size - 1)]


@pytest.mark.parametrize(("successors", "root"), [([], 0), ([[]], 1), ([[1]], 0), ([[-1]], 0)])
def test_a_node_outside_the_graph_is_refused(successors, root):
    with pytest.raises(ValueError, match="outside the graph"):
        _core.control_flow(successors, root, False)
