"""What knowing each texture's size or colour would save."""

from collections.abc import Iterator
from typing import NamedTuple

from dxilkit import limits
from dxilkit.reflection.reflection import Reflection
from dxilkit.rewrite.changes import analysed, named_resources
from dxilkit.rewrite.facts import Colour, Knowledge, Shape, Size, Texture, is_texture
from dxilkit.rewrite.specialisation import Original, specialise
from dxilkit.rewrite.textures import accesses, fact_for
from dxilkit.rewrite.writer.draft import collector_paused

_FETCHES = ("tex_norm", "tex_bias", "tex_grad", "tex_cmp", "tex_load")
# White and black, which cancel the most, and a colour that cancels nothing.
_COLOURS: tuple[Colour, ...] = ((1, 1, 1, 1), (0, 0, 0, 0), (0.3, 0.4, 0.6, 0.7))
_WHOLE_COLOURS: tuple[Colour, ...] = ((1, 1, 1, 1), (0, 0, 0, 0), (3, 5, 7, 9))
_SIDE, _LAYERS, _SAMPLES = 256, 4, 4


class Suggestion(NamedTuple):
    """What folding one example value saves. A texture that offers nothing has one row, with no option."""

    texture: str  # its name and register
    option: str | None  # "size" or "color"
    name: str  # as `fold` takes it
    value: str | None
    instructions: int = 0
    fetches: int = 0
    branches: int = 0
    resources: int = 0
    note: str | None = None


def suggest(reflection: Reflection) -> list[Suggestion]:
    """What each texture would save: it is folded on its own with example values, and the result is counted."""
    source = Original(reflection)
    draft, targets = source.load()
    uses: dict[Texture | None, set[str]] = {}
    for call, texture in accesses(draft.instructions(), targets):
        uses.setdefault(texture, set()).add(fact_for(call))
    touched = {texture.resource for texture in uses if texture}
    idle = (Texture(it, None) for it in source.resources if is_texture(it) and it not in touched)
    order = {resource: position for position, resource in enumerate(source.resources)}
    textures = sorted([*filter(None, uses), *idle], key=lambda it: (order[it.resource], it.element is None, it.element))
    draft.check_limit(len(textures), limits.MAX_SUGGESTED_TEXTURES, "textures to make suggestions for")
    work = len(textures) * source.analysis.program.module.table_bytes
    draft.check_limit(work, limits.MAX_SUGGESTION_BYTES, "bytes of decoded tables to fold for suggestions")

    found = []
    for texture in textures:
        tried = (_saving(source, texture, *example) for example in _examples(texture, uses.get(texture, set())))
        is_dynamic = texture in uses and texture.element is None
        note = "the array is indexed dynamically" if is_dynamic else "no query or sample that can be folded"
        found += list(filter(None, tried)) or [Suggestion(str(texture), None, texture.spelling, None, note=note)]
    if None in uses:
        found.append(Suggestion("others", None, "", None, note="from a heap, or passed in as a handle"))
    return found


def _examples(texture: Texture, facts: set[str]) -> Iterator[tuple[str, str, Knowledge]]:
    """Each option to try, with its value as it is typed and as it is folded."""
    resource, shape = texture.resource, Shape(texture.resource)
    if "size" in facts and texture.element is not None:
        size = Size(*[_SIDE] * shape.sides)._replace(
            mips=_SIDE.bit_length() if shape.has_mips else None,
            layers=_LAYERS if shape.is_array else None,
            samples=resource.samples or _SAMPLES if shape.is_multisampled else None,
        )
        yield "size", str(size), {("size", texture): size}
    if "colour" in facts and texture.element is not None and resource.class_ == "srv":
        for colour in _COLOURS if "f" in (resource.format or "f") else _WHOLE_COLOURS:
            yield "color", ",".join(map(str, colour)), {("colour", texture): colour}


@collector_paused()
def _saving(source: Original, texture: Texture, option: str, value: str, known: Knowledge) -> Suggestion | None:
    result, _ = specialise(source, known)
    if not result.folded:
        return None
    before, after = source.analysis, analysed(result.draft, source.analysis)
    saved = {name: count - after.counters[name] for name, count in before.counters.items()}
    fetches, resources = sum(saved[name] for name in _FETCHES), len(named_resources(before) - named_resources(after))
    savings = saved["insts"], fetches, saved["branches"], resources
    return Suggestion(str(texture), option, texture.spelling, value, *savings)
