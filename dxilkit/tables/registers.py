"""Lists of registers, as the `bindings` columns spell them: `t0 u2-u5 t8-,space1`."""

import re

_SPAN = re.compile(r"([a-z])([0-9]{1,10})(-[a-z]?([0-9]{0,10}))?(?:,space0|(,space[0-9]+))?")


def has(listed: object, register: object) -> bool | None:
    """Whether a list covers a register, or None if either is not one. LIKE would find u3 in u30."""
    wanted = _SPAN.fullmatch(str(register).lower().replace(" ", ""))
    if listed is None or not wanted or wanted[3]:
        return None
    for span in filter(None, map(_SPAN.fullmatch, str(listed).split())):
        last = span[4] or "inf" if span[3] else span[2]
        if (span[1], span[5]) == (wanted[1], wanted[5]) and int(span[2]) <= int(wanted[2]) <= float(last):
            return True
    return False
