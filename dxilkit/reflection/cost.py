"""Where a shader's estimated cost comes from: the native passes' charges, added up by work, loop and source line."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dxilkit.container.build_info import SourceFile
from dxilkit.data.operations import opcodes, operation_name
from dxilkit.estimates import Estimates
from dxilkit.ir.module import Module
from dxilkit.native import NONE, analyse, decoder_setup
from dxilkit.reflection.entries import bare_name
from dxilkit.reflection.source_lines import Place, SourceText, places_of

UNITS = ("arithmetic", "texture", "memory", "other")


class Share(NamedTuple):
    """The part of the estimates that is owed to a file, or to a function with all that it calls."""

    name: str
    est_insts: float
    est_cycles: float


class Work(NamedTuple):
    """The part of the estimates that is owed to one operation."""

    name: str
    unit: str
    runs: float  # how often a wave does it, for 64 threads
    est_insts: float
    est_cycles: float


class Loop(NamedTuple):
    depth: int  # from 1, in its function
    trips: int | None  # the most times that its body runs
    est_cycles: float | None = None  # of all its trips, with the loops and calls inside it
    unrolled: bool = False
    irreducible: bool = False
    function: str | None = None
    file: str | None = None
    line: int | None = None


class Peak(NamedTuple):
    """Where the most values are live."""

    instruction: int  # counted from 0 through the module
    operation: str
    loop: int | None  # a position in `Cost.loops`
    function: str | None
    file: str | None
    line: int | None


class SourceLine(NamedTuple):
    """The cost of one line of source. An inlined instruction counts at its innermost line."""

    file: str
    line: int
    insts: int
    est_cycles: float | None
    text: str | None


class Cost(NamedTuple):
    """Where a shader's cost comes from. Loops are in the code's order; the other lists have the costliest first."""

    estimates: Estimates
    culprit: str | None = None  # the function or operation behind `estimates.cost_reason`
    work: tuple[Work, ...] = ()
    loops: tuple[Loop, ...] = ()
    peak: Peak | None = None
    functions: tuple[Share, ...] = ()
    files: tuple[Share, ...] | None = None  # None without debug information
    lines: tuple[SourceLine, ...] | None = None


def explain(estimates: Estimates, module: Module, sources: Iterable[SourceFile]) -> Cost:
    """Break the estimates down. `module` is the program or its twin with debug information, and need have no bodies."""
    bill = _Bill(Module(module.bitcode, module.origin, module.part), is_whole=estimates.cost_reason is None)
    order = _loop_order(bill.loop_rows)
    cost = Cost(estimates, bill.culprit(), bill.work(), bill.loops(order), bill.peak(order), bill.functions())
    lines = bill.lines(SourceText(sources))
    return cost._replace(files=bill.files(), lines=lines) if lines else cost


def explain_tokens(estimates: Estimates, container: bytes) -> Cost:
    """The `Cost` of a shader of model 4 or 5, which has only its loops."""
    rows = [] if estimates.loop_count is None else analyse([container], "charges").rows("loops")
    loops = (rows[at] for at in _loop_order(rows))
    return Cost(estimates, loops=tuple(Loop(one.depth, None if one.trips == NONE else one.trips) for one in loops))


def _loop_order(loops: Sequence[Any]) -> list[int]:
    """The loops' positions, each before those inside it and otherwise as they stand in the code."""
    inner = defaultdict[int, list[int]](list)
    for at in sorted(range(len(loops)), key=lambda at: -loops[at].header):
        inner[loops[at].parent].append(at)
    order, pending = [], inner[NONE]
    while pending:
        order.append(pending.pop())
        pending += inner[order[-1]]
    return order


class _Bill:
    """A charge is one price that an instruction pays. `is_whole` says that every instruction has its charges."""

    def __init__(self, module: Module, is_whole: bool) -> None:
        batch = analyse([module.bitcode], "as_bitcode", "charges")
        self._module, self._row = module, batch.rows("costs")[0]
        self._is_whole = is_whole and not self._row.reason
        self.loop_rows = [] if self._row.loop_count == NONE else batch.rows("loops")
        self._with_calls = batch.tables["charges"][: None if self._is_whole else 0]
        self._charges = self._with_calls[self._with_calls["price"] != opcodes("llvm")["call"]]
        self._places, self._numbers = places_of(module)
        self._bodies = module.tables.instructions["body"]
        self._names = [bare_name(module.value_name(value) or "") for value in module.tables.bodies["value"].tolist()]
        self._by_place = _sums(self._charges, self._numbers, len(self._places))

    def culprit(self) -> str | None:
        return None if self._row.culprit == NONE else self._operation(self._row.culprit)

    def work(self) -> tuple[Work, ...]:
        prices, kinds = np.unique(self._charges["price"], return_inverse=True)
        sums = (np.bincount(kinds, self._charges[field]).round(1).tolist() for field in ("runs", "insts", "cycles"))
        rows = zip((decoder_setup().priced[price] for price in prices.tolist()), *sums, strict=True)
        # A phi has no unit, and is charged for the moves that it may need.
        found = (Work(row.name, row.unit if row.unit in UNITS else "other", *one) for row, *one in rows)
        return tuple(sorted(found, key=lambda work: -work.est_cycles))

    def loops(self, order: list[int]) -> tuple[Loop, ...]:
        charges = self._with_calls  # the first sum is of those outside any loop
        _, *own = np.bincount(charges["loop"] + 1, charges["cycles"], len(self.loop_rows) + 1).tolist()
        for at, loop in reversed(list(enumerate(self.loop_rows))):
            if loop.parent != NONE:
                own[loop.parent] += own[at]

        def described(at: int) -> Loop:
            loop, cycles = self.loop_rows[at], round(own[at], 1) if self._is_whole else None
            trips, place = None if loop.trips == NONE else loop.trips, self._at(loop.branch)
            return Loop(loop.depth, trips, cycles, bool(loop.is_unrolled), bool(loop.is_irreducible), *place)

        return tuple(map(described, order))

    def peak(self, order: list[int]) -> Peak | None:
        at, loop = self._row.peak, self._row.peak_loop
        if at == NONE:
            return None
        return Peak(at, self._operation(at), None if loop == NONE else order.index(loop), *self._at(at))

    def functions(self) -> tuple[Share, ...]:
        """Each function's share. An instruction with no source line is owed to the function whose body holds it."""
        owners = [*(place.functions for place in self._places), *((name,) for name in self._names)]
        groups = np.where(self._numbers > 0, self._numbers, len(self._places) + self._bodies)
        return _shares(zip(owners, _sums(self._with_calls, groups, len(owners)), strict=True))

    def files(self) -> tuple[Share, ...]:
        return _shares(zip(([place.file] for place in self._places), self._by_place, strict=True))

    def lines(self, text: SourceText) -> tuple[SourceLine, ...]:
        counts = np.bincount(self._numbers[~self._is_for_debugger()], minlength=len(self._places)).tolist()
        insts, cycles = Counter[tuple[str, int]](), dict[tuple[str, int], float]()
        for (file, line, _), count, (_, spent) in zip(self._places, counts, self._by_place, strict=True):
            if count and file is not None and line is not None:
                insts[file, line] += count
                cycles[file, line] = cycles.get((file, line), 0) + spent
        order = sorted(insts, key=lambda key: (-cycles[key], -insts[key], key))
        return tuple(
            SourceLine(*key, insts[key], round(cycles[key], 1) if self._is_whole else None, text.line(*key))
            for key in order
        )

    def _at(self, instruction: int) -> tuple[str | None, str | None, int | None]:
        place: Place = self._places[self._numbers[instruction]]
        return (*place.functions, self._names[self._bodies[instruction]] or None)[0], place.file, place.line

    def _callees(self, rows: NDArray[Any]) -> NDArray[Any]:
        callees: NDArray[Any] = self._module.tables.operands[rows["first_operand"] + rows["operand_count"] - 1]
        return callees

    def _operation(self, instruction: int) -> str:
        row = self._module.tables.instructions[instruction]
        if row["operation"] != NONE:
            return operation_name("dxil", int(row["operation"]))
        name = self._module.value_name(int(self._callees(row))) if row["opcode"] == opcodes("llvm")["call"] else None
        return bare_name(name) if name else operation_name("llvm", int(row["opcode"]))

    def _is_for_debugger(self) -> NDArray[np.bool_]:
        rows = self._module.tables.instructions
        found: NDArray[np.bool_] = rows["opcode"] == opcodes("llvm")["call"]
        callees = self._callees(rows[found])
        names = {callee: self._module.value_name(callee) or "" for callee in np.unique(callees).tolist()}
        found[found] = np.isin(callees, [callee for callee, name in names.items() if name.startswith("llvm.dbg.")])
        return found


def _sums(charges: NDArray[Any], groups: NDArray[Any], count: int) -> list[tuple[float, float]]:
    """Instructions and cycles, by each instruction's group. What it takes to start a wave is in none."""
    owed = charges[charges["instruction"] != NONE]
    sums = (np.bincount(groups[owed["instruction"]], owed[field], count).tolist() for field in ("insts", "cycles"))
    return list(zip(*sums, strict=True))


def _shares(parts: Iterable[tuple[Iterable[str | None], tuple[float, float]]]) -> tuple[Share, ...]:
    """The sum for each owner, the costliest first. Each part has its owners, and its instructions and cycles."""
    sums: dict[str, tuple[float, float]] = {}
    for owners, (insts, cycles) in parts:
        for owner in filter(None, owners if insts else ()):
            before = sums.get(owner, (0, 0))
            sums[owner] = before[0] + insts, before[1] + cycles
    shares = (Share(name, round(insts, 1), round(cycles, 1)) for name, (insts, cycles) in sums.items())
    return tuple(sorted(shares, key=lambda share: -share.est_cycles))
