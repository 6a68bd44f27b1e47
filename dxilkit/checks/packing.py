"""Direct3D's rules for packing signature elements into registers, and its two ways of applying them."""

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple, TypeAlias

REGISTERS = 32
COLUMNS = 4
DISTANCE_REGISTERS = 2  # clip and cull distances together may take no more

Place: TypeAlias = tuple[int, int]  # a register and a column


class Role(Enum):
    ARBITRARY = auto()
    SYSTEM = auto()
    GENERATED = auto()  # by the hardware, if no earlier stage writes it
    TESS_FACTOR = auto()
    DISTANCE = auto()


# Within a register, ranks never fall from left to right.
_RANKS = {Role.ARBITRARY: 0, Role.SYSTEM: 1, Role.TESS_FACTOR: 1, Role.DISTANCE: 1, Role.GENERATED: 2}
# When optimised packing takes each role. Full-width blocks and indexed tessellation factors come before all of these.
_TURNS = {Role.ARBITRARY: 2, Role.SYSTEM: 3, Role.TESS_FACTOR: 3, Role.DISTANCE: 4, Role.GENERATED: 5}


class Block(NamedTuple):
    """A signature element, as far as packing cares."""

    rows: int
    columns: int
    role: Role = Role.ARBITRARY
    interpolation: int = 0  # DXIL's number for the mode; 0 is none
    bits: int = 32


class Conflict(NamedTuple):
    reason: str
    other: int | None = None  # the position of the block that is in the way


class _Cell(NamedTuple):
    """One row of a block, in its register."""

    owner: int
    block: Block
    row: int
    column: int

    @property
    def links(self) -> set[int]:
        """The steps, -1 or 1, to the other registers of this cell's array, where a dynamic index may run."""
        return {step for step in (-1, 1) if 0 <= self.row + step < self.block.rows}


class Registers:
    """The registers of one stream of a signature, and the blocks that have been placed in them."""

    def __init__(self, count: int = REGISTERS) -> None:
        self._rows: list[list[_Cell]] = [[] for _ in range(count)]
        self.places: dict[int, Place] = {}

    def conflict(self, block: Block, place: Place) -> Conflict | None:
        register, column = place
        if not (0 <= register <= len(self._rows) - block.rows and 0 <= column <= COLUMNS - block.columns):
            return Conflict("it does not fit in the registers")
        for row in range(block.rows):
            for neighbour in self._rows[register + row]:
                if reason := _clash(neighbour, _Cell(-1, block, row, column)):
                    return Conflict(reason, neighbour.owner)
        return None

    def put(self, owner: int, block: Block, place: Place) -> None:
        self.places[owner] = register, column = place
        for row in range(block.rows):
            self._rows[register + row].append(_Cell(owner, block, row, column))

    def first_fit(self, block: Block, registers: Iterable[int] = range(REGISTERS)) -> Place | None:
        # Indexed tessellation factors keep to the last column, which leaves the others to arbitrary values.
        first = COLUMNS - 1 if _is_indexed_factor(block) else 0
        places = ((register, column) for register in registers for column in range(first, COLUMNS))
        return next((place for place in places if not self.conflict(block, place)), None)

    def add(self, owner: int, block: Block, registers: Iterable[int] = range(REGISTERS)) -> Place | None:
        if place := self.first_fit(block, registers):
            self.put(owner, block, place)
        return place

    def window(self, first: int, count: int) -> "Registers":
        """A scratch copy of some registers."""
        copy = Registers(0)
        copy._rows = [list(cells) for cells in self._rows[first : first + count]]
        return copy


def _clash(old: _Cell, new: _Cell) -> str | None:
    left, right = (old, new) if old.column <= new.column else (new, old)
    if left.column + left.block.columns > right.column:
        return "they overlap"
    for fixed, other in ((old, new), (new, old)):
        if fixed.block.role in (Role.SYSTEM, Role.GENERATED, Role.TESS_FACTOR) and not other.links <= fixed.links:
            return "an array may not run through a system value's register"
    if old.block.interpolation not in (0, new.block.interpolation):
        return "a register has one interpolation mode"
    if old.block.bits != new.block.bits:
        return "a register has one data width"
    if _RANKS[left.block.role] > _RANKS[right.block.role]:
        return "a register holds arbitrary values, then system values, then generated ones"
    return None


def _is_indexed_factor(block: Block) -> bool:
    return block.role is Role.TESS_FACTOR and block.rows > 1


def verify(blocks: Sequence[Block], places: Sequence[Place]) -> Iterator[tuple[int, Conflict]]:
    """The position of each block that breaks a rule where it is, and why. One that takes no register breaks none."""
    registers = Registers()
    distance_rows: set[int] = set()
    for owner, (block, place) in enumerate(zip(blocks, places, strict=True)):
        if place[0] < 0 or not block.columns:
            continue
        if conflict := registers.conflict(block, place):
            yield owner, conflict
            continue
        registers.put(owner, block, place)
        if block.role is Role.DISTANCE:
            distance_rows.update(range(place[0], place[0] + block.rows))
            if len(distance_rows) > DISTANCE_REGISTERS:
                yield owner, Conflict("clip and cull distances may take only two registers")


def rows_used(blocks: Sequence[Block], places: Sequence[Place | None]) -> int | None:
    """How many registers a layout spans, or None if some block has no place in it."""
    ends = [place[0] + block.rows for block, place in zip(blocks, places, strict=True) if place]
    return max(ends, default=0) if len(ends) == len(blocks) else None


def pack_prefix_stable(blocks: Sequence[Block]) -> list[Place | None]:
    """Pack in order, so that blocks added at the end move none before them. None for one that does not fit."""
    registers, distances = Registers(), Registers(DISTANCE_REGISTERS)
    reserved: list[int] = []  # distances get whole registers, since more may follow and only two may hold them

    def add_distance(owner: int, block: Block) -> Place | None:
        if (place := distances.first_fit(block)) is None:
            return None
        if (missing := place[0] + block.rows - len(reserved)) > 0:
            allowed = [reserved[0] + 1] if block.rows > 1 and reserved else range(REGISTERS)
            if (found := registers.add(owner, block._replace(rows=missing, columns=COLUMNS), allowed)) is None:
                return None
            reserved.extend(range(found[0], found[0] + missing))
        if block.rows > 1 and reserved[1] != reserved[0] + 1:
            return None
        distances.put(owner, block, place)
        return reserved[place[0]], place[1]

    return [(add_distance if one.role is Role.DISTANCE else registers.add)(at, one) for at, one in enumerate(blocks)]


def pack_optimized(blocks: Sequence[Block]) -> list[Place | None]:
    """Pack the most constrained and the largest first. None for a block that does not fit."""
    registers = Registers()
    ordered = sorted(enumerate(blocks), key=lambda pair: _packing_order(pair[1]))
    for role, members in groupby(ordered, lambda pair: pair[1].role):
        if role is Role.DISTANCE:
            _pack_distances(list(members), registers)
        else:
            for owner, block in members:
                registers.add(owner, block)
    return [registers.places.get(owner) for owner in range(len(blocks))]


def _packing_order(block: Block) -> tuple[int, int, int, int]:
    fills_registers = block.columns == COLUMNS and block.role in (Role.ARBITRARY, Role.SYSTEM)
    turn = 0 if fills_registers else 1 if _is_indexed_factor(block) else _TURNS[block.role]
    return turn, block.interpolation, -block.rows, -block.columns


def _pack_distances(members: list[tuple[int, Block]], registers: Registers) -> None:
    if any(block.rows > 1 for _, block in members):
        _pack_in_adjacent_registers(members, registers)
        return
    scratch = Registers(DISTANCE_REGISTERS)
    groups: list[list[tuple[int, Block]]] = [[] for _ in range(DISTANCE_REGISTERS)]
    for owner, block in members:
        if place := scratch.add(owner, block):
            groups[place[0]].append((owner, block))
    # Each group moves as one block into the first gap that takes it.
    for group in filter(None, groups):
        if place := registers.first_fit(group[0][1]._replace(columns=sum(block.columns for _, block in group))):
            for owner, block in group:
                registers.put(owner, block, (place[0], place[1] + scratch.places[owner][1]))


def _pack_in_adjacent_registers(members: list[tuple[int, Block]], registers: Registers) -> None:
    for first in range(REGISTERS - 1):
        trial = registers.window(first, DISTANCE_REGISTERS)
        if all(trial.add(owner, block) for owner, block in members):
            for owner, block in members:
                register, column = trial.places[owner]
                registers.put(owner, block, (first + register, column))
            return
