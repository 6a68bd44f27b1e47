"""A whole module as text."""

from collections.abc import Iterable, Iterator, Sequence

from dxilkit.ir.attributes import Attributes
from dxilkit.ir.constants import Constant
from dxilkit.ir.functions import Function
from dxilkit.ir.printer.attributes import AttributeGroups, spaced
from dxilkit.ir.printer.bodies import BodyTexts
from dxilkit.ir.printer.instructions import convention
from dxilkit.ir.printer.loading import Added, Loaded, loaded_attributes
from dxilkit.ir.printer.metadata import MetadataTexts
from dxilkit.ir.printer.structs import struct_names, used_structs
from dxilkit.ir.printer.values import ValueTexts
from dxilkit.ir.spelling import Budget, identifier, quoted
from dxilkit.ir.tables import NONE
from dxilkit.ir.types import TypeTexts
from dxilkit.ir.values import Alias, Global, Variable


def print_module(loaded: Loaded, comments: Sequence[str] = ()) -> str:
    """`comments`, if given, has the text to put after each row of the instruction table."""
    return "\n".join([*_Printer(loaded).lines(comments), ""])


class _Printer:
    def __init__(self, loaded: Loaded) -> None:
        self._loaded, self._module = loaded, loaded.module
        self._budget = budget = Budget(loaded.module)
        structs, names = used_structs(loaded), struct_names(loaded.module)
        nameless = [struct for struct in structs if struct not in names]
        self._structs = [*nameless, *{names[struct]: struct for struct in structs if struct in names}.values()]
        spelled = {struct: identifier(name) for struct, name in names.items()}
        self._types = TypeTexts(spelled | {struct: str(number) for number, struct in enumerate(nameless)}, budget)
        self._values = ValueTexts(loaded, list(map(self._types.text, loaded.module.types)), budget)
        self._metadata = MetadataTexts(loaded.module, self._values.typed, budget)
        self._groups = AttributeGroups()
        self._bodies = BodyTexts(loaded, self._values, self._metadata, self._groups, budget)

    def lines(self, comments: Sequence[str]) -> Iterator[str]:
        module, types = self._module, self._types
        # These are printed late but numbered first.
        named = [self._metadata.named(name, nodes) for name, nodes in self._loaded.named_metadata.items()]
        for function in self._loaded.functions:
            self._groups.reference(loaded_attributes(function).function)
        added = [line for declaration in self._loaded.added for line in self._added(declaration)]

        targets = {"datalayout": module.data_layout, "triple": module.triple}
        yield from (f'target {what} = "{value}"' for what, value in targets.items() if value)
        if module.assembly:
            yield from _section(f"module asm {quoted(line)}" for line in module.assembly.removesuffix("\n").split("\n"))
        yield from _section(f"{types.text(struct)} = type {types.fields(struct)}" for struct in self._structs)
        for comdat in dict.fromkeys(filter(None, (item.comdat for item in (*module.functions, *module.variables)))):
            yield from ("", f"${identifier(comdat.name)} = comdat {comdat.selection}")
        yield from _section(map(self._budget.spend, map(self._variable, module.variables)))
        yield from _section(map(self._budget.spend, map(self._alias, module.aliases)))
        for function in self._loaded.functions:
            yield from self._function(function, comments)
        yield from added
        yield from _section(self._groups.lines())
        yield from _section(named)
        yield from _section(self._metadata.lines())

    def _variable(self, variable: Variable) -> str:
        initializer = variable.initializer
        definition = _words(
            initializer is None and variable.linkage == "external" and "external",
            *_qualifiers(variable),
            variable.address_space and f"addrspace({variable.address_space})",
            variable.is_externally_initialized and "externally_initialized",
            "constant" if variable.is_constant else "global",
            self._types.text(variable.value_type),
            initializer and self._values.names[initializer.row],
        )
        return ", ".join([f"{self._values.names[variable.row]} = {definition}", *_placement(variable)])

    def _alias(self, alias: Alias) -> str:
        aliasee = alias.aliasee
        texts = self._values.names if isinstance(aliasee, Constant) and aliasee.opcode else self._values.typed
        return _words(self._values.names[alias.row], "=", *_qualifiers(alias), "alias", texts[aliasee.row])

    def _function(self, function: Function, comments: Sequence[str]) -> Iterator[str]:
        attributes = loaded_attributes(function)
        yield from map(self._budget.spend, _preamble(attributes))
        heading = self._budget.spend(self._heading(function, attributes))
        if function.body == NONE:
            yield heading
        else:
            yield f"{heading} {{"
            yield from self._bodies.lines(function, comments)
            yield "}"

    def _added(self, added: Added) -> Iterator[str]:
        text = self._types.text
        result, parameters = text(added.type.element or added.type), self._budget.join([*map(text, added.type.members)])
        group = self._groups.reference(added.attributes.function)
        yield from _preamble(added.attributes)
        yield f"declare {result} @{identifier(added.name)}({parameters}){group}"

    def _heading(self, function: Function, attributes: Attributes) -> str:
        values = self._values
        heading = _words(
            "declare" if function.is_declaration else "define",
            *_linkage(function),
            convention(function.convention).lstrip(),
            spaced(attributes.result).lstrip(),
            self._types.text(function.value_type.element or function.value_type),
            f"{values.names[function.row]}({', '.join(map(self._budget.spend, self._parameters(function, attributes)))})",
            function.has_unnamed_address and "unnamed_addr",
            self._groups.reference(attributes.function).lstrip(),
            *_placement(function),
            function.collector and f'gc "{function.collector}"',
            *(f"{role} {values.typed[constant.row]}" for role, constant in function.attached_constants.items()),
        )
        return heading + self._metadata.attachments(self._loaded.in_order(function.attachments), " ")

    def _parameters(self, function: Function, attributes: Attributes) -> Iterator[str]:
        names = {arg.position: f" {self._values.names[arg.row]}" for arg in function.arguments if arg.name}
        for position, type_ in enumerate(function.value_type.members):
            yield f"{self._types.text(type_)}{spaced(attributes.parameter(position))}{names.get(position, '')}"
        if function.value_type.is_variadic:
            yield "..."


def _preamble(attributes: Attributes) -> list[str]:
    summary = spaced(attribute for attribute in attributes.function if not attribute.is_string)
    return ["", f"; Function Attrs:{summary}"] if summary else [""]


def _section(lines: Iterable[str]) -> list[str]:
    """The lines after an empty one, if there are any."""
    section = ["", *lines]
    return section if len(section) > 1 else []


def _words(*words: object) -> str:
    return " ".join([str(word) for word in words if word])


def _linkage(item: Global) -> tuple[str | None, ...]:
    return None if item.linkage == "external" else item.linkage, item.visibility, item.dll_storage


def _qualifiers(item: Global) -> tuple[object, ...]:
    model = item.thread_model
    thread_local = model and ("thread_local" if model == "generaldynamic" else f"thread_local({model})")
    return *_linkage(item), thread_local, item.has_unnamed_address and "unnamed_addr"


def _placement(item: Global) -> Iterator[str]:
    if section := item.section:
        yield f"section {quoted(section)}"
    if comdat := item.comdat:
        yield "comdat" if comdat.name == item.name else f"comdat(${identifier(comdat.name)})"
    if alignment := item.alignment:
        yield f"align {alignment}"
