"""The form of each instruction's record, from which `_native/writer.pxd` writes it."""

from dxilkit.ir.codes import BINARY, CASTS, FLOAT_BINARY

# The record's code (a FUNC_CODE of LLVM), a bit for each operand that is typed, and the numbers before its literals.
FORMS: dict[str, tuple[int, int, tuple[int, ...]]] = {
    **{name: (2, 0b1, (number,)) for number, name in (*enumerate(BINARY), *FLOAT_BINARY.items())},
    **{name: (3, 0b1, (number,)) for number, name in enumerate(CASTS)},
    "extractelement": (6, 0b11, ()), "insertelement": (7, 0b101, ()), "shufflevector": (8, 0b1, ()),
    "ret": (10, 0b1, ()), "br": (11, 0, ()), "switch": (12, 0, ()), "unreachable": (15, 0, ()), "phi": (16, 0, ()),
    "alloca": (19, 0, ()), "load": (20, 0b1, ()), "va_arg": (23, 0, ()), "extractvalue": (26, 0b1, ()),
    "insertvalue": (27, 0b11, ()), "icmp": (28, 0b1, ()), "fcmp": (28, 0b1, ()), "select": (29, 0b101, ()),
    "call": (34, 0, ()), "fence": (36, 0, ()), "atomicrmw": (38, 0b1, ()), "getelementptr": (43, 0, ()),
    "store": (44, 0b11, ()), "cmpxchg": (46, 0b11, ()),
}  # fmt: skip
