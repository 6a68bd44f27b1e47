"""What happened to one counter over all the shaders that two builds share."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Move(NamedTuple):
    """One shader's value of a counter, before and after."""

    shader: str
    old: int
    new: int


class Total(NamedTuple):
    """A shader is affected if this counter changed in it: helped if it fell, and hurt if it rose."""

    old: int
    new: int
    affected_old: int
    affected_new: int
    helped: int
    hurt: int
    best: Move | None
    worst: Move | None


def total(old: NDArray[np.int64], new: NDArray[np.int64], label: Callable[[int], str]) -> Total:
    """`old` and `new` hold the same shaders in the same order, and `label` names the one at a position."""
    change = new - old
    affected, helped, hurt = change != 0, int((change < 0).sum()), int((change > 0).sum())

    def move(position: np.intp) -> Move:
        return Move(label(int(position)), int(old[position]), int(new[position]))

    return Total(
        int(old.sum()),
        int(new.sum()),
        int(old[affected].sum()),
        int(new[affected].sum()),
        helped,
        hurt,
        move(change.argmin()) if helped else None,
        move(change.argmax()) if hurt else None,
    )
