"""`Shader`: one container, and all that can be learnt from it."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from dxilkit.container.program import Program, parse_program
from dxilkit.container.signatures import parse_signature, signature_part
from dxilkit.counters import Counters
from dxilkit.counts import Profile, estimate, profile
from dxilkit.errors import UnsupportedError
from dxilkit.estimates import Estimates
from dxilkit.histogram import Histogram
from dxilkit.ir.module import Module
from dxilkit.reflection.analysis import Analysis
from dxilkit.reflection.entries import Entry, is_input
from dxilkit.reflection.records import Binding, Resource
from dxilkit.reflection.resource_use import HeapResource, by_key, heap_resources, used_resource
from dxilkit.reflection.resources import identity
from dxilkit.reflection.scope import Scope, SignatureAccess
from dxilkit.reflection.signature_rows import Masks, SignatureRow, Signatures, declared_rows, stored_rows
from dxilkit.shader.functions import Function, defined_functions, listed_functions
from dxilkit.shader.stored_parts import StoredParts, lazy
from dxilkit.usage import Usage

if TYPE_CHECKING:
    from dxilkit.checks.findings import Finding
    from dxilkit.container.root_signature import RootSignature
    from dxilkit.ir.metadata import Location
    from dxilkit.reflection.cost import Cost
    from dxilkit.reflection.sm4_module import Sm4Module
    from dxilkit.rewrite.facts import Size
    from dxilkit.rewrite.fold import Folded
    from dxilkit.rewrite.suggestions import Suggestion

# What is None only where there is no such code. `Any` spares every caller a test for that, as in typeshed.
_NoneWithoutCode: TypeAlias = Any

# Reading these meets every optional part.
_OPTIONAL = (
    "_shader_hash", "debug_name", "features", "inputs", "outputs", "patch_constants", "stored_counters", "compiler",
    "build", "root_signature", "pipeline_state", "subobjects", "resources",
)  # fmt: skip


class Shader(StoredParts):
    """A shader, a library, or a container with no code. Attributes are worked out when they are first read.

    An attribute is None where the file does not hold it. Damage to the program raises `dxilkit.Error` from the
    attribute that meets it; damage to another part adds to `warnings`. Threads can share a shader, and it pickles.
    """

    @property
    def format(self) -> str | None:
        """Either "dxil", or "dxbc" for shader models 4 and 5."""
        return self._header.format if self._header else None

    @lazy
    def stage(self) -> str | None:
        if self._header and self._header.kind is not None:
            return self._header.stage
        return self._reflection.head.stage if self._reflection.head else None

    @lazy
    def model(self) -> str | None:
        if self._header and self._header.model:
            return self._header.model
        model = self._reflection.head.model if self._reflection.head else None
        return f"{model[0]}.{model[1]}" if model else None

    @lazy
    def entry(self) -> str | None:
        """The entry point's name. A library's entry points are in `functions`."""
        return (self._entry.name or None) if self._entry else None

    @lazy
    def properties(self) -> dict[str, Any]:
        """The entry point's attributes: thread group and wave size, tessellation, geometry and mesh state."""
        if self._header and self.format == "dxbc":
            from dxilkit.reflection import sm4

            return sm4.properties(self._header)
        properties = dict(self._entry.properties) if self._entry else {}
        if self.stage == "pixel" and self.pipeline_state and self.pipeline_state.info.sample_frequency:
            properties["sample_frequency"] = True
        return properties

    @property
    def threads(self) -> tuple[int, ...] | None:
        return tuple(self.properties["threads"]) if "threads" in self.properties else None

    @property
    def min_feature_level(self) -> str | None:
        """The lowest feature level that runs it, as Direct3D's reflection gives it: "11_0", or "12_0" for all DXIL."""
        if self.model and self.format == "dxbc":
            from dxilkit.reflection import sm4

            return sm4.min_feature_level(self._container, self.model, self.features or ())
        return "12_0" if self.format else None

    @property
    def counters(self) -> Counters | _NoneWithoutCode:
        """DXC's 24 counters, counted from the code."""
        return self._profile.counters if self._profile else None

    @property
    def llvm_ops(self) -> Histogram | _NoneWithoutCode:
        return self._profile.llvm_ops if self._profile and self.format == "dxil" else None

    @property
    def dxil_ops(self) -> Histogram | _NoneWithoutCode:
        return self._profile.dxil_ops if self._profile and self.format == "dxil" else None

    @property
    def sm4_ops(self) -> Histogram | _NoneWithoutCode:
        return self._profile.sm4_ops if self._profile and self.format == "dxbc" else None

    @lazy
    def estimates(self) -> Estimates | _NoneWithoutCode:
        """Loops and estimated cost, as in a scan's `cost` columns."""
        return estimate(self.data) if self._profile else None

    @lazy
    def cost(self) -> "Cost | None":
        """Where the estimates come from: kinds of work, loops, and with debug information the source lines."""
        from dxilkit.reflection.cost import explain, explain_tokens

        estimates = self.estimates
        if estimates is None or self.format != "dxil":
            return estimates and explain_tokens(estimates, self.data)
        sources = self.build.sources if self.build else ()
        for program in self._reflection.side_programs("ILDB"):
            if found := self._attempt(explain, estimates, program.module, sources):
                return found
        return explain(estimates, self._module, sources)

    @lazy
    def bindings(self) -> tuple[Binding, ...]:
        """The resources as declared. Far quicker than `resources`, which adds variables and what the code does."""
        if self.format == "dxbc":
            return tuple(Binding._make(resource._replace(variables=None)) for resource in self._sm4_resources)
        return tuple(map(Binding._make, self._reflection.bindings))

    @lazy
    def resources(self) -> tuple[Resource, ...]:
        if self.format == "dxbc":
            return tuple(used_resource(one, one.variables, self._scope) for one in self._sm4_resources)
        layouts = self._reflection.layouts
        return tuple(used_resource(one, layouts.get(identity(one)), self._scope) for one in self._reflection.bindings)

    @lazy
    def heap(self) -> tuple[HeapResource, ...] | None:
        """The resources that the code takes from a descriptor heap."""
        return heap_resources(self._scope, by_key(self.resources)) if self._scope else None

    @property
    def usage(self) -> Usage | _NoneWithoutCode:
        """What the instructions use, whatever the stored flags say."""
        return self._scope.usage if self._scope else None

    @lazy
    def signatures(self) -> Signatures:
        """The signatures as declared. Far quicker than `inputs` and the like, which add what the code uses."""
        return Signatures(*(self._signature(which, None) for which in Signatures._fields))

    @lazy
    def inputs(self) -> tuple[SignatureRow, ...] | None:
        return self._used_signature("inputs")

    @lazy
    def outputs(self) -> tuple[SignatureRow, ...] | None:
        return self._used_signature("outputs")

    @lazy
    def patch_constants(self) -> tuple[SignatureRow, ...] | None:
        """The patch constant signature, or a mesh shader's primitive outputs."""
        return self._used_signature("patch_constants")

    @property
    def signature_accesses(self) -> list[SignatureAccess] | None:
        """Each load of an input and store of an output, with its element, row and column."""
        return self._scope.signature_accesses if self._scope else None

    @lazy
    def signature_use(self) -> dict[str, Any] | None:
        """What the rows do not show: evaluated inputs, precise outputs, streams, and system values with no row."""
        return self._scope.signatures.details() if self._scope else None

    @lazy
    def functions(self) -> tuple[Function, ...] | None:
        if self._profile and self._analysis:
            return defined_functions(self._reflection, self._analysis, self._profile.functions, by_key(self.resources))
        return listed_functions(self._reflection) if self._reflection.head else None

    @lazy
    def module(self) -> Module:
        """The LLVM module, to walk from Python."""
        from dxilkit.ir.printer.views import ViewTexts

        self._module.spell = ViewTexts(self._module).of
        self._module.locate = lambda row: self._locations[row] if self._locations else None
        return self._module

    @lazy
    def _module(self) -> Module:
        if not self._reflection.code:
            what = "shader model 4 and 5 bytecode" if self.format == "dxbc" else "no code"
            raise UnsupportedError(f"this needs DXIL, and the container holds {what}", str(self.origin))
        return self._reflection.code.module

    @property
    def warnings(self) -> tuple[str, ...]:
        """One line for each optional part that is damaged."""
        with self._lock:
            for name in _OPTIONAL:
                getattr(self, name)
            return tuple(self._reflection.salvage.warnings)

    def disassemble(self, *, readable: bool = False) -> str:
        """The compiler's own listing. A `readable` one has floats in decimal, and names fields and resources."""
        from dxilkit.disassembly.names import Names
        from dxilkit.disassembly.text import disassemble

        with self._lock:
            container = self._container
            if self._pdb is not None and (pdb := self._reflection.pdb):  # DXC itself does not look into PRIV
                debug = [part for part in pdb.parts if part.name in ("ILDB", "STAT")]
                container = container._replace(parts=(*container.parts, *debug))
            return disassemble(container, self._reflection.salvage, Names(self.resources) if readable else None)

    def check(self, root_signature: "RootSignature | None" = None) -> "list[Finding]":
        """What `dxilkit check` finds: errors, then advice. `root_signature` stands in for the embedded one."""
        from dxilkit.checks.verdicts import check_shader

        with self._lock:
            return check_shader(self, root_signature)

    def fold(
        self,
        *,
        sizes: "Mapping[str, str | Size] | None" = None,
        colors: Mapping[str, str | Sequence[float]] | None = None,
    ) -> "Folded":
        """The shader specialised for textures of known size or of one colour."""
        from dxilkit.rewrite.fold import fold

        with self._lock:
            return fold(self._reflection, sizes=sizes, colors=colors)

    def suggest_folds(self) -> "list[Suggestion]":
        from dxilkit.rewrite.suggestions import suggest

        with self._lock:
            return suggest(self._reflection)

    def to_dict(self) -> dict[str, Any]:
        """What `inspect --json` prints."""
        from dxilkit.shader.document import document

        with self._lock:
            return document(self)

    def describe(self) -> str:
        """A few words on what this is, such as "pixel shader, model 6.6"."""
        kind = {None: "shader", "library": "library"}.get(self.stage, f"{self.stage} shader")
        program = f"{kind}, model {self.model}" if self.model else kind
        if self.contents == "program":
            return program
        return f"{self.contents} of a {program}" if self.stage else self.contents

    def __repr__(self) -> str:
        header = self._container.program
        what = f"{header.stage} {header.model}" if header and header.model else self.contents
        return f"<Shader {str(self.origin)!r}: {what}, {self.size:,} bytes>"

    def _repr_html_(self) -> str:
        from dxilkit.shader.notebook import as_html

        return as_html(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.data, self.origin, self._pdb)

    @lazy
    def _header(self) -> Program | None:
        """The program, or in a container with no code, the module that describes it."""
        if self._container.program or not self._reflection.head:
            return self._container.program
        return next(parse_program(part) for part in self.parts if part.name == "STAT")

    @lazy
    def _locations(self) -> "list[Location | None] | None":
        from dxilkit.reflection.source_lines import twin_locations

        debug = next(self._reflection.side_programs("ILDB"), None)
        is_own = self._module.data("llvm.dbg.cu")
        return self._attempt(twin_locations, self._module, debug.module) if debug and not is_own else None

    @lazy
    def _entry(self) -> Entry | None:
        return self._reflection.head.entry if self._reflection.head else None

    @lazy
    def _profile(self) -> Profile | None:
        return profile(self.data, self.origin) if self._container.program else None

    @lazy
    def _analysis(self) -> Analysis | None:
        return self._reflection.analysis

    @lazy
    def _scope(self) -> Scope | None:
        """What all the code uses. If the analysis refuses the code, None and a warning, so the counters survive."""
        if sm4 := self._sm4:
            return self._attempt(lambda: sm4.scope)
        analysis = self._analysis
        return self._attempt(lambda: analysis.shader) if analysis else None

    @lazy
    def _sm4(self) -> "Sm4Module | None":
        if self.format != "dxbc":
            return None
        from dxilkit.reflection.sm4_module import Sm4Module

        return Sm4Module(self._container, self._reflection.salvage)

    @lazy
    def _sm4_resources(self) -> tuple[Resource, ...]:
        from dxilkit.reflection import sm4

        return sm4.resources(self._container, self._reflection.salvage)

    def _used_signature(self, which: str) -> tuple[SignatureRow, ...] | None:
        use = self._scope.signatures if self._scope else None
        return self._signature(which, use.mask if use and use.elements else None)

    def _signature(self, which: str, masks: Masks | None) -> tuple[SignatureRow, ...] | None:
        declared = self._reflection.head.signatures if self._reflection.head else None
        elements = getattr(self._sm4.signatures if self._sm4 and masks else declared, which, ())
        part = signature_part(self._container, which)
        stored = self._attempt(parse_signature, part) if part else None
        if stored is None:
            return declared_rows(elements, masks) if declared else () if self._header and not part else None
        rows = stored_rows(stored, elements, is_input(which, self.stage), masks)
        if self._header and self.format == "dxbc" and self.stage == "pixel":
            from dxilkit.reflection import sm4

            if is_input(which, self.stage):
                return sm4.with_interpolation(rows, self._header)
            return tuple(map(sm4.with_system_value, rows))
        return rows
