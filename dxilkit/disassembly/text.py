"""Picks the modules that DXC would show, and puts the sections in its order."""

from collections.abc import Iterator
from contextlib import ExitStack

from dxilkit.container import program as stored
from dxilkit.container.container import Container
from dxilkit.disassembly import container_header
from dxilkit.disassembly.buffers import BufferDefinitions, bindings
from dxilkit.disassembly.comments import add_comments, add_names
from dxilkit.disassembly.fxc_listing import listing
from dxilkit.disassembly.names import Names
from dxilkit.disassembly.overloads import tidy_operation_names
from dxilkit.disassembly.signatures import declared_signatures, stored_signature
from dxilkit.disassembly.subobjects import subobjects
from dxilkit.disassembly.view_id import view_id_state
from dxilkit.errors import Salvage, UnsupportedError
from dxilkit.ir.module import Module
from dxilkit.ir.printer.loaded import Loaded
from dxilkit.ir.printer.module import module_lines
from dxilkit.reflection.dxil_module import DxilModule

_PART_SECTIONS = {
    "SFI0": container_header.features,
    **dict.fromkeys(("ISG1", "OSG1", "PSG1"), stored_signature),
    "ILDN": container_header.debug_name,
    "HASH": container_header.shader_hash,
}


def disassemble(container: Container, salvage: Salvage, names: Names | None) -> str:
    """DXC's or FXC's listing, readable if given `names`. A damaged section of the header is only a warning."""
    code = container.program
    if code is None:
        raise UnsupportedError("there is nothing to disassemble in a container with no code", str(container.origin))
    if code.format == "dxbc":
        return listing(container, code, salvage, names)
    with ExitStack() as modules:
        text = None
        if code.part != "ILDB" and (debug := container.part("ILDB")):
            text = salvage.attempt(lambda: _text(stored.parse_program(debug), container, salvage, modules, names))
        return text or _text(code, container, salvage, modules, names)


def _module(code: stored.Program, modules: ExitStack, *, bodies: bool = True) -> Module:
    """A module that is emptied when `modules` closes, which frees its views without the garbage collector."""
    module = Module(code.code, code.origin, code.part, bodies=bodies)
    modules.callback(vars(module).clear)
    return module


def _text(code: stored.Program, container: Container, salvage: Salvage, modules: ExitStack, names: Names | None) -> str:
    loaded = Loaded(_module(code, modules), in_decimal=names is not None)
    is_dxil = "dx.version" in loaded.named_metadata
    if is_dxil:
        tidy_operation_names(loaded)
    add_comments(loaded)
    if names and is_dxil:
        salvage.attempt(add_names, loaded, names)
    body = module_lines(loaded)
    sections = [section(part) for name, section in _PART_SECTIONS.items() if (part := container.part(name))]
    if part := container.part("PSV0"):
        sections.append(container_header.pipeline_state(part, code.stage))
    if is_dxil:
        program = DxilModule(loaded.module)
        reflection = salvage.attempt(_reflection, container, modules) or program
        sections += [
            declared_signatures(program),
            _buffer_definitions(loaded, reflection, salvage),
            bindings(reflection),
            view_id_state(reflection),
            subobjects(program, container.part("RDAT")),
        ]
    header = [line for section in sections for line in salvage.attempt(list, section) or ()]
    return "\n".join(header + body)


def _reflection(container: Container, modules: ExitStack) -> DxilModule | None:
    """STAT's module, which has the names and layouts that the program lacks."""
    part = container.part("STAT")
    if not part or not stored.holds_bitcode(part):
        return None
    code = stored.parse_program(part)
    if not code.code:
        return None
    reflection = DxilModule(_module(code, modules, bodies=False))
    _ = reflection.declarations  # if these are damaged, the program's own will do
    return reflection


def _buffer_definitions(loaded: Loaded, reflection: DxilModule, salvage: Salvage) -> Iterator[str]:
    names = loaded.struct_names if reflection.module is loaded.module else loaded.load_types(reflection.module)[0]
    annotations = salvage.attempt(lambda: reflection.annotations) or {}
    yield from BufferDefinitions(reflection, annotations, names).lines()
