"""Attributes and calling conventions as text, and the numbered groups of attributes."""

from collections.abc import Iterable

from dxilkit.ir.attributes import Attribute

_CONVENTIONS = {
    8: "fastcc", 9: "coldcc", 10: "ghccc", 12: "webkit_jscc", 13: "anyregcc", 14: "preserve_mostcc",
    15: "preserve_allcc", 64: "x86_stdcallcc", 65: "x86_fastcallcc", 66: "arm_apcscc", 67: "arm_aapcscc",
    68: "arm_aapcs_vfpcc", 69: "msp430_intrcc", 70: "x86_thiscallcc", 71: "ptx_kernel", 72: "ptx_device",
    75: "spir_func", 76: "spir_kernel", 77: "intel_ocl_bicc", 78: "x86_64_sysvcc", 79: "x86_64_win64cc",
    80: "x86_vectorcallcc",
}  # fmt: skip


class AttributeGroups:
    """Numbers each distinct group when it is first asked for."""

    def __init__(self) -> None:
        self._frames: dict[tuple[Attribute, ...], tuple[str, str]] = {(): ("\n", "")}

    def frame(self, group: tuple[Attribute, ...]) -> tuple[str, str]:
        """The lines before a function that has these attributes, and the reference after it or after a call."""
        if group not in self._frames:
            summary = spaced(attribute for attribute in group if not attribute.is_string)
            self._frames[group] = f"\n; Function Attrs:{summary}\n" if summary else "\n", f" #{len(self._frames) - 1}"
        return self._frames[group]

    def lines(self) -> list[str]:
        groups = enumerate(filter(None, self._frames))
        return [f"attributes #{number} = {{{spaced(group, in_group=True)} }}" for number, group in groups]


def spaced(attributes: Iterable[Attribute], *, in_group: bool = False) -> str:
    """Each attribute with a space before it."""
    return "".join([f" {_text(attribute, in_group)}" for attribute in attributes])


def convention(number: int) -> str:
    """A calling convention with a space before it, or nothing for C's."""
    return f" {_CONVENTIONS.get(number, f'cc{number}')}" if number else ""


def _text(attribute: Attribute, in_group: bool) -> str:
    name, value = attribute
    if value is None:
        return name
    if attribute.is_string:
        return f'"{name}"="{value}"' if value else f'"{name}"'
    if in_group:
        return f"{name}={value}"
    return f"align {value}" if name == "align" else f"{name}({value})"
