"""A whole module as text."""

from collections.abc import Iterable, Iterator, Sequence

from dxilkit.ir.attributes import Attributes
from dxilkit.ir.constants import Constant
from dxilkit.ir.functions import Function
from dxilkit.ir.printer.attributes import AttributeGroups, convention, spaced
from dxilkit.ir.printer.bodies import BodyTexts
from dxilkit.ir.printer.loaded import Added, Loaded, loaded_attributes
from dxilkit.ir.printer.metadata import MetadataTexts
from dxilkit.ir.printer.structs import used_structs
from dxilkit.ir.printer.values import ValueTexts
from dxilkit.ir.spelling import TextLimit, identifier, quoted
from dxilkit.ir.tables import NONE
from dxilkit.ir.types import Type, braced, spell_types
from dxilkit.ir.values import Alias, Global, Variable


def print_module(loaded: Loaded, comments: Sequence[str] = ()) -> str:
    """`comments`, if given, has the text to put after each row of the instruction table."""
    return "\n".join([*_Printer(loaded, comments).lines(), ""])


class _Printer:
    def __init__(self, loaded: Loaded, comments: Sequence[str]) -> None:
        self._loaded, self._module = loaded, loaded.module
        self._budget = budget = TextLimit(loaded.module)
        structs, names = used_structs(loaded), loaded.struct_names
        numbers = {row: number for number, row in enumerate(row for row in structs if row not in names)}
        self._structs = [*numbers, *{names[row]: row for row in structs if row in names}.values()]
        self._types = spell_types(loaded.module, {**names, **numbers}, budget)
        self._values = ValueTexts(loaded, self._types, budget)
        self._metadata = MetadataTexts(loaded, self._values.typed, budget)
        self._groups = AttributeGroups()
        self._bodies = BodyTexts(loaded, self._values, self._metadata, comments, budget)

    def lines(self) -> Iterator[str]:
        module = self._module
        # Metadata and attribute groups are numbered as they are met, in this order.
        named = [self._metadata.named(name, nodes) for name, nodes in self._loaded.named_metadata.items()]
        headings = {function: self._meet(function) for function in self._loaded.functions}
        added = [line for declaration in self._loaded.added for line in self._added(declaration)]
        self._bodies.spell(self._groups)

        targets = {"datalayout": module.data_layout, "triple": module.triple}
        yield from (f'target {what} = "{value}"' for what, value in targets.items() if value)
        if module.assembly:
            yield from _section(f"module asm {quoted(line)}" for line in module.assembly.removesuffix("\n").split("\n"))
        yield from _section(map(self._struct, map(module.type, self._structs)))
        for comdat in dict.fromkeys(filter(None, (item.comdat for item in (*module.functions, *module.variables)))):
            yield from ("", f"${identifier(comdat.name)} = comdat {comdat.selection}")
        yield from _section(map(self._budget.spend, map(self._variable, module.variables)))
        yield from _section(map(self._budget.spend, map(self._alias, module.aliases)))
        for function, (*preamble, heading) in headings.items():
            yield from preamble
            yield heading if function.body == NONE else f"{heading} {{\n{self._bodies.text(function)}\n}}"
        yield from added
        yield from _section(self._groups.lines())
        yield from _section(named)
        yield from _section(self._metadata.lines())

    def _type_parts(self, type_: Type) -> list[str]:
        return [self._types[row] for row in self._module.type_parts[type_.row]]

    def _struct(self, struct: Type) -> str:
        fields = braced(self._budget.join(self._type_parts(struct)), struct.is_packed)
        return f"{self._types[struct.row]} = type {'opaque' if struct.is_opaque else fields}"

    def _variable(self, variable: Variable) -> str:
        initializer = variable.initializer
        definition = _words(
            initializer is None and variable.linkage == "external" and "external",
            *_qualifiers(variable),
            variable.address_space and f"addrspace({variable.address_space})",
            variable.is_externally_initialized and "externally_initialized",
            "constant" if variable.is_constant else "global",
            self._types[variable.value_type.row],
            initializer and self._values.names[initializer.row],
        )
        return ", ".join([f"{self._values.names[variable.row]} = {definition}", *_placement(variable)])

    def _alias(self, alias: Alias) -> str:
        aliasee = alias.aliasee
        texts = self._values.names if isinstance(aliasee, Constant) and aliasee.opcode else self._values.typed
        return _words(self._values.names[alias.row], "=", *_qualifiers(alias), "alias", texts[aliasee.row])

    def _meet(self, function: Function) -> list[str]:
        """Number all that a function refers to, and give its lines up to its body."""
        attributes = loaded_attributes(function)
        lines = list(map(self._budget.spend, (*_preamble(attributes), self._heading(function, attributes))))
        if function.body != NONE:
            self._bodies.number_metadata(function)
        return lines

    def _added(self, added: Added) -> Iterator[str]:
        result, *parameters = self._type_parts(added.type)
        group = self._groups.reference(added.attributes.function)
        yield from _preamble(added.attributes)
        yield f"declare {result} @{identifier(added.name)}({self._budget.join(parameters)}){group}"

    def _heading(self, function: Function, attributes: Attributes) -> str:
        values, group = self._values, self._groups.reference(attributes.function)
        result = f"{spaced(attributes.result)} {self._types[self._module.type_parts[function.value_type.row][0]]}"
        signature = f"{result} {values.names[function.row]}({self._parameters(function, attributes)})"
        if function.is_plain_declaration:
            return f"declare{signature}{group}"
        heading = _words(
            "declare" if function.is_declaration else "define",
            *_linkage(function),
            convention(function.convention).lstrip(),
            signature.lstrip(),
            function.has_unnamed_address and "unnamed_addr",
            group.lstrip(),
            *_placement(function),
            function.collector and f'gc "{function.collector}"',
            *(f"{role} {values.typed[constant.row]}" for role, constant in function.attached_constants.items()),
        )
        return heading + self._metadata.attachments(self._loaded.in_order(function.attachments), " ")

    def _parameters(self, function: Function, attributes: Attributes) -> str:
        signature = function.value_type
        parameters = self._type_parts(signature)[1:]
        for position in range(len(parameters)):
            if group := attributes.parameter(position):
                parameters[position] += self._budget.spend(spaced(group))
        for argument in function.arguments:
            parameters[argument.position] += f" {self._values.names[argument.row]}" if argument.name else ""
        return ", ".join(parameters + ["..."] * signature.is_variadic)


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
