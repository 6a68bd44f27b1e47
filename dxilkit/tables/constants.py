"""`has_constant(x)`: a column that a scan works out from the numbers in each shader's code."""

import re
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

FUNCTION = "has_constant"
_NUMBER = re.compile(
    r"([-+]?)(?:0x([0-9a-f]{1,16})[ul]{0,3}|((?:[0-9]{1,40}\.?[0-9]{0,40}|\.[0-9]{1,40})(?:e[-+]?[0-9]{1,3})?)[fhul]{0,3})"
)


def column_name(typed: str) -> str:
    """The column for a number as HLSL spells it. It keeps the digits, but no dot: that marks a diff's side."""
    if not (match := _NUMBER.fullmatch(typed.lower().replace(" ", ""))):
        raise ValueError(f"{FUNCTION} needs one number, as in {FUNCTION}(0.1593)")
    sign, hexadecimal, decimal = match.groups()
    _, digits, exponent = Decimal(int(hexadecimal, 16) if hexadecimal else decimal).as_tuple()
    return f"{FUNCTION}({sign.strip('+')}{''.join(map(str, digits))}{f'e{exponent}' if exponent else ''})"


def is_column(name: str) -> bool:
    return name.startswith(f"{FUNCTION}(")


def holders(name: str, constants: NDArray[Any]) -> NDArray[Any]:
    """The shaders with a constant that the column asks for, given the native table of all their constants."""
    number = Decimal(name.removeprefix(FUNCTION).strip("()"))
    wanted, reach = float(number), float(Decimal((0, (5,), int(number.as_tuple().exponent) - 1)))
    bits, found = constants["bits"], np.zeros(len(constants), bool)
    for width in np.unique(constants["width"]).tolist():
        is_float, is_integer = ((constants["width"] == width) & (constants["is_float"] == kind) for kind in (1, 0))
        if number == int(number) and -(1 << width - 1) <= number < 1 << width:
            found |= is_integer & (bits == int(number) % (1 << width))
        if is_float.any() and np.isfinite(wanted):
            floats = bits[is_float].astype(f"u{width // 8}").view(f"f{width // 8}")
            with np.errstate(all="ignore"):  # source text may have more digits than its type holds
                is_near = (abs(floats.astype(float) - wanted) <= reach) | (floats == floats.dtype.type(wanted))
            found[is_float] = is_near & np.isfinite(floats) & ((floats != 0) | (wanted == 0))
    return constants["shader"][found]
