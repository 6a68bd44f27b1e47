"""What knowing each texture's size or colour would save."""

from collections.abc import Iterator
from typing import NamedTuple

from dxilkit import limits
from dxilkit.counters import Counters
from dxilkit.reflection.reflection import Reflection
from dxilkit.rewrite.facts import Colour, Size, shape_of
from dxilkit.rewrite.fold import counters_of, read_source
from dxilkit.rewrite.handles import Handles
from dxilkit.rewrite.inventory import resources_and_symbols
from dxilkit.rewrite.specialisation import Original, specialise
from dxilkit.rewrite.texture_names import Knowledge, Texture
from dxilkit.rewrite.textures import accesses, is_query
from dxilkit.rewrite.writer.bitcode import write_bitcode
from dxilkit.rewrite.writer.copy import load_draft
from dxilkit.rewrite.writer.draft import Draft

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
    """Each texture is folded on its own, with example values, and the result is counted."""
    source, container = read_source(reflection), reflection.container
    draft = load_draft(source.program.module)
    handles = Handles(draft, source.resources)
    uses: dict[Texture | None, set[bool]] = {}
    for function in draft.definitions:
        for call, texture in accesses(function, handles):
            uses.setdefault(texture, set()).add(is_query(call))
    touched = {texture.resource for texture in uses if texture}
    idle = (Texture(resource, None) for resource in source.resources if shape_of(resource) and resource not in touched)
    order = {resource: position for position, resource in enumerate(source.resources)}
    textures = sorted([*filter(None, uses), *idle], key=lambda it: (order[it.resource], it.element is None, it.element))
    draft.check_limit(len(textures), limits.MAX_SUGGESTED_TEXTURES, "textures to make suggestions for")
    work = len(textures) * source.program.module.table_bytes
    draft.check_limit(work, limits.MAX_SUGGESTION_BYTES, "bytes of decoded tables to fold for suggestions")

    trials = _Trials(source, counters_of(container.data, container.origin), _resource_count(draft, handles))
    found = [row for texture in textures for row in trials.rows(texture, uses.get(texture, set()))]
    if None in uses:
        note = "from a heap, or passed in as a handle"
        found.append(Suggestion("others", None, "", None, note=note))
    return found


def _resource_count(draft: Draft, handles: Handles) -> int:
    return len({resource for function in draft.definitions for resource in resources_and_symbols(function, handles)[0]})


class _Trials(NamedTuple):
    source: Original
    before: Counters
    resource_count: int

    def rows(self, texture: Texture, are_queries: set[bool]) -> list[Suggestion]:
        rows = list(self._tried(texture, are_queries)) if texture.element is not None else []
        if rows:
            return rows
        is_dynamic = are_queries and texture.element is None
        note = "the array is indexed dynamically" if is_dynamic else "no query or sample that can be folded"
        return [Suggestion(str(texture), None, texture.spelling, None, note=note)]

    def _tried(self, texture: Texture, are_queries: set[bool]) -> Iterator[Suggestion]:
        resource = texture.resource
        if True in are_queries and (shape := shape_of(resource)):
            size = Size(*[_SIDE] * shape.sides)._replace(
                mips=_SIDE.bit_length() if shape.has_mips else None,
                layers=_LAYERS if shape.is_array else None,
                samples=resource.samples or _SAMPLES if shape.is_multisampled else None,
            )
            yield from self._saving(texture, "size", str(size), Knowledge({texture: size}, {}))
        if False in are_queries and resource.class_ == "srv":
            for colour in _COLOURS if "f" in (resource.format or "f") else _WHOLE_COLOURS:
                yield from self._saving(texture, "color", ",".join(map(str, colour)), Knowledge({}, {texture: colour}))

    def _saving(self, texture: Texture, option: str, value: str, known: Knowledge) -> Iterator[Suggestion]:
        result, before = specialise(self.source, known), self.before
        if result.substituter.folded_sizes or result.substituter.folded_colours:
            after = counters_of(write_bitcode(result.draft), self.source.program.module.origin)
            yield Suggestion(
                str(texture),
                option,
                texture.spelling,
                value,
                before.insts - after.insts,
                sum(before[name] - after[name] for name in _FETCHES),
                before.branches - after.branches,
                self.resource_count - _resource_count(result.draft, result.handles),
            )
