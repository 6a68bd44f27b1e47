"""A whole module as text."""

from collections.abc import Iterable, Iterator
from typing import cast

from dxilkit import _core
from dxilkit.ir.attributes import FUNCTION, Attribute, Attributes
from dxilkit.ir.constants import Constant
from dxilkit.ir.functions import Function
from dxilkit.ir.printer.attributes import convention, spaced
from dxilkit.ir.printer.bodies import BodyTexts
from dxilkit.ir.printer.loaded import Listed, Loaded
from dxilkit.ir.printer.metadata import MetadataTexts
from dxilkit.ir.printer.values import ValueTexts
from dxilkit.ir.spelling import identifier, quoted
from dxilkit.ir.types import spell_types
from dxilkit.ir.values import Alias, Global, Variable
from dxilkit.native import NONE


def module_lines(loaded: Loaded) -> list[str]:
    """The module's text, to be joined with line ends. A function is one item."""
    return [*Printer(loaded).lines(), ""]


class Printer:
    """Prints a module. Once `lines` has run, `functions` has the text of each function by its row."""

    def __init__(self, loaded: Loaded) -> None:
        self._loaded, self._module, self._budget = loaded, loaded.module, loaded.budget
        structs, names, self._types = _used_structs(loaded), loaded.struct_names, loaded.types
        if numbers := {row: number for number, row in enumerate(row for row in structs if row not in names)}:
            self._types = spell_types(loaded.module, names | numbers, self._budget, loaded.struct_fields.__setitem__)
        self._structs = [*numbers, *{names[row]: row for row in structs if row in names}.values()]
        self.values = ValueTexts(loaded, self._types)
        self._metadata = MetadataTexts(loaded, self.values)
        self.functions: dict[int, str] = {}
        self._bodies = BodyTexts(loaded, self.values, self._metadata)

    def lines(self) -> Iterator[str]:
        module, views = self._module, self._loaded.views
        # Metadata and attribute groups are numbered as they are met, in this order.
        named = [self._metadata.named(name, nodes) for name, nodes in self._loaded.named_metadata.items()]
        headings = {function.row: self._heading(function) for function in self._loaded.functions}
        added = [self._declaration(type_, f"@{identifier(name)}", group) for name, type_, group in self._loaded.added]

        targets = {"datalayout": module.data_layout, "triple": module.triple}
        yield from (f'target {what} = "{value}"' for what, value in targets.items() if value)
        if module.assembly:
            yield from _section(f"module asm {quoted(line)}" for line in module.assembly.removesuffix("\n").split("\n"))
        yield from _section(f"{self._types[row]} = type {self._loaded.struct_fields[row]}" for row in self._structs)
        for comdat in dict.fromkeys(filter(None, (item.comdat for item in (*views.values(), *module.variables)))):
            yield from ("", f"${identifier(comdat.name)} = comdat {comdat.selection}")
        yield from _section(map(self._budget.spend, map(self._variable, module.variables)))
        yield from _section(map(self._budget.spend, map(self._alias, module.aliases)))
        for row, heading in headings.items():
            self.functions[row] = heading
            if (function := views.get(row)) is not None and function.body != NONE:
                attachments = self._metadata.attachments(self._loaded.in_order(function.attachments), " ")
                self.functions[row] += f"{attachments} {{\n{self._bodies.text(function)}\n}}"
        yield from self.functions.values()
        yield from added
        yield from _section(self._loaded.groups.lines())
        yield from _section(named)
        yield from _section(self._metadata.lines())

    def _variable(self, variable: Variable) -> str:
        initializer = variable.initializer
        definition = _words(
            initializer is None and variable.linkage == "external" and "external",
            *_qualifiers(variable),
            variable.address_space and f"addrspace({variable.address_space})",
            variable.fields["externally_initialized"] and "externally_initialized",
            "constant" if variable.is_constant else "global",
            self._types[variable.value_type.row],
            initializer and self.values.names[initializer.row],
        )
        return ", ".join([f"{self.values.names[variable.row]} = {definition}", *_placement(variable)])

    def _alias(self, alias: Alias) -> str:
        aliasee = alias.aliasee
        is_bare = isinstance(aliasee, Constant) and aliasee.opcode
        target = self.values.names[aliasee.row] if is_bare else self.values.typed(aliasee.row)
        return _words(self.values.names[alias.row], "=", *_qualifiers(alias), "alias", target)

    def _declaration(self, signature: int, name: str, group: tuple[Attribute, ...]) -> str:
        """A function's declaration that has nothing but its type, its name and these attributes."""
        preamble, reference = self._loaded.groups.frame(group)
        result = self._types[self._module.type_columns.element[signature]]
        parameters = self._types[signature].removeprefix(f"{result} ")
        return self._budget.spend(f"{preamble}declare {result} {name}{parameters}{reference}")

    def _heading(self, listed: Listed) -> str:
        """A function's lines up to its body."""
        values, attributes = self.values, self._loaded.attributes(listed)
        if listed.is_plain and attributes.places.keys() <= {FUNCTION}:
            return self._declaration(listed.signature, values.names[listed.row], attributes.function)
        function = cast(Function, self._module.value(listed.row))
        preamble, group = self._loaded.groups.frame(attributes.function)
        heading = _words(
            "declare" if function.is_declaration else "define",
            *_linkage(function),
            convention(function.fields["convention"]).lstrip(),
            self._signature(function, attributes),
            function.fields["unnamed_address"] and "unnamed_addr",
            group.lstrip(),
            *_placement(function),
            function.collector and f'gc "{function.collector}"',
            *(f"{role} {values.typed(constant.row)}" for role, constant in function.attached_constants.items()),
        )
        return self._budget.spend(preamble + heading)

    def _signature(self, function: Function, attributes: Attributes) -> str:
        names, signature = self.values.names, function.value_type
        parameters = [
            self._budget.spend(self._types[type_.row] + spaced(attributes.parameter(position)))
            for position, type_ in enumerate(signature.members)
        ]
        for argument in function.arguments:
            parameters[argument.position] += f" {names[argument.row]}" if argument.name else ""
        result = f"{spaced(attributes.result)} {self._types[self._module.type_columns.element[signature.row]]}".lstrip()
        return f"{result} {names[function.row]}({', '.join(parameters + ['...'] * signature.is_variadic)})"


def _used_structs(loaded: Loaded) -> list[int]:
    module = loaded.module
    roots = [(each.row, [each.initializer.row] if each.initializer else [], NONE) for each in module.variables]
    roots += [(each.row, [each.aliasee.row], NONE) for each in module.aliases]
    for each in loaded.functions:
        view = loaded.views.get(each.row)
        constants = [constant.row for constant in view.attached_constants.values()] if view else []
        roots.append((each.row, constants, view.body if view else NONE))
    roots += [(NONE, [~node.row for node in nodes], NONE) for nodes in loaded.named_metadata.values()]
    return _core.used_structs(loaded, roots)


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
    return *_linkage(item), thread_local, item.fields["unnamed_address"] and "unnamed_addr"


def _placement(item: Global) -> Iterator[str]:
    if section := item.section:
        yield f"section {quoted(section)}"
    if comdat := item.comdat:
        yield "comdat" if comdat.name == item.name else f"comdat(${identifier(comdat.name)})"
    if alignment := item.alignment:
        yield f"align {alignment}"
