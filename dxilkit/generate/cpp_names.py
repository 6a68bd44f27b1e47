"""Turns names from a shader into C++ identifiers that are valid and unique, and are no keyword or macro."""

import re
from collections.abc import Iterable

_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class compl
    concept const consteval constexpr constinit const_cast continue co_await co_return co_yield decltype default delete
    do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long mutable
    namespace new noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast
    requires return short signed sizeof static static_assert static_cast struct switch template this thread_local throw
    true try typedef typeid typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq
"""
# Macros that compilers, the C library and windows.h define.
_MACROS = "linux unix i386 NULL EOF errno offsetof near far pascal cdecl small interface IN OUT OPTIONAL CONST VOID"
_TAKEN = re.compile(
    "|".join((_KEYWORDS + _MACROS).split())
    + r"|(U?INT\w*|SIZE|PTRDIFF|SIG_ATOMIC|WCHAR|WINT)_(MIN|MAX|WIDTH)|DXILKIT_\w*"
)
# Compilers may use any name like `_Color`. Unity's shaders are full of those, so only the likely ones are changed.
_COMPILERS_OWN = re.compile(
    r"(?:__|\d).*|_[A-Z0-9_]*|_(Alignas|Alignof|Atomic|BitInt|Bool|Complex|Decimal\d+|ExtInt|Float\d+x?|Generic"
    r"|Imaginary|Nonnull|Noreturn|Null\w+|Pragma|Static_assert|Thread_local|Accum|Fract|Sat)"
)


class Identifiers:
    """Gives out the identifiers of one struct or namespace, each once."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._uses = dict.fromkeys(taken, 1)

    def claim(self, name: str) -> str:
        safe = re.sub(r"\W+", "_", name.removeprefix("$"), flags=re.ASCII) or "unnamed"
        safe = unique = f"x{safe}" if _COMPILERS_OWN.fullmatch(safe) else f"{safe}_" if _TAKEN.fullmatch(safe) else safe
        while unique in self._uses:
            self._uses[safe] += 1
            unique = f"{safe}_{self._uses[safe]}"
        self._uses[unique] = 1
        return unique
