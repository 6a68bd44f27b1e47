"""DXC's 24 named counters."""

from collections.abc import Iterable, Iterator, Mapping

COUNTER_NAMES = (
    "array_local_bytes", "array_local_ldst", "array_static_bytes", "array_static_ldst", "array_tgsm_bytes",
    "array_tgsm_ldst", "atomic", "barrier", "branches", "fence", "floats", "gs_cut", "gs_emit", "insts", "ints",
    "sig_ld", "sig_st", "tex_bias", "tex_cmp", "tex_grad", "tex_load", "tex_norm", "tex_store", "uints",
)  # fmt: skip
_POSITIONS = {name: position for position, name in enumerate(COUNTER_NAMES)}
TOTALS = {
    "all_array_bytes": ("array_local_bytes", "array_static_bytes", "array_tgsm_bytes"),
    "all_array_accesses": ("array_local_ldst", "array_static_ldst", "array_tgsm_ldst"),
}


class Counters(Mapping[str, int]):
    """The counters of a shader or a function, as attributes and as a read-only mapping."""

    __slots__ = ("_values",)

    def __init__(self, values: Iterable[int]) -> None:
        """`values` are in the order of `COUNTER_NAMES`."""
        self._values = tuple(map(int, values))

    def __getitem__(self, name: str) -> int:
        return sum(map(self.__getitem__, TOTALS[name])) if name in TOTALS else self._values[_POSITIONS[name]]

    def __getattr__(self, name: str) -> int:
        if name not in _POSITIONS and name not in TOTALS:
            raise AttributeError(f"there is no counter named {name!r}")
        return self[name]

    def __iter__(self) -> Iterator[str]:
        return iter(COUNTER_NAMES)

    def __len__(self) -> int:
        return len(COUNTER_NAMES)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *COUNTER_NAMES, *TOTALS]

    def __reduce__(self) -> tuple[type["Counters"], tuple[tuple[int, ...]]]:
        return Counters, (self._values,)

    def __repr__(self) -> str:
        return f"Counters({', '.join(f'{name}={value}' for name, value in self.items() if value)})"
