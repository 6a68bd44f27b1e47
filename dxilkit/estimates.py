"""A shader's loops and estimated cost, as the `cost` columns of a scan hold them. docs/cost.md gives the method."""

from typing import NamedTuple

GPU = "AMD RDNA 2"
GUESSED_TRIPS = 8  # as in _native/cost/frequency.pxd
# The median, in percent, for projects that the prices were not fitted to.
TYPICAL_ERRORS = {"est_insts": 5, "est_cycles": 8, "est_live": 5, "est_vgprs": 12}
CAVEAT = f"estimates for {GPU}, typically within {min(TYPICAL_ERRORS.values())} to {max(TYPICAL_ERRORS.values())}%"
# In the order of `NoEstimate`, in _native/base/rows.pxd.
REASONS = (
    None,
    "its code could not be decoded",
    "there are no estimates for shader models 4 and 5",
    "its code is past the limits of the analysis",
    "a function calls itself",
    "it calls a function that it does not hold",
    "it uses an operation whose cost is not known",
    "its loops multiply to more than can be counted",
)


class Estimates(NamedTuple):
    """The loops are exact. A figure that could not be given is None, and `cost_reason` then says why."""

    loop_count: int | None
    loop_depth: int | None
    est_insts: int | None  # machine instructions
    est_cycles: int | None  # for which 64 threads keep the hardware busy
    est_live: int | None  # the most 32-bit vector values that are live at once
    est_vgprs: int | None  # vector registers allocated
    cost_reason: str | None


FIGURES = Estimates._fields[:-1]
RANKS = ("insts", *TYPICAL_ERRORS)  # what a summary or a report can be ranked by
