# Types as text.

from libc.stdint cimport int32_t

from dxilkit._native.base.rows cimport NONE, TypeRow
from dxilkit._native.bitcode.codes cimport (
    TYPE_ARRAY, TYPE_FUNCTION, TYPE_INTEGER, TYPE_NAMED_STRUCT, TYPE_OPAQUE, TYPE_POINTER, TYPE_STRUCT, TYPE_VECTOR,
)
from dxilkit._native.printer.exported cimport Exported, exported


cdef inline bint is_identified(const TypeRow* type) noexcept:
    return type.kind == TYPE_NAMED_STRUCT or type.kind == TYPE_OPAQUE


cdef inline str spell_type(const TypeRow* type, str element, list members, dict kinds):
    if type.kind == TYPE_POINTER:
        return f"{element} addrspace({type.length})*" if type.length else f"{element}*"
    if type.kind == TYPE_FUNCTION:
        return f"{element} ({', '.join(members + ['...'] if type.flag else members)})"
    if type.kind == TYPE_INTEGER:
        return f"i{type.length}"
    if type.kind == TYPE_ARRAY:
        return f"[{type.length} x {element}]"
    if type.kind == TYPE_VECTOR:
        return f"<{type.length} x {element}>"
    if type.kind == TYPE_STRUCT or type.kind == TYPE_NAMED_STRUCT:
        fields = f"{{ {', '.join(members)} }}" if members else "{}"
        return f"<{fields}>" if type.flag else fields
    return "opaque" if type.kind == TYPE_OPAQUE else kinds[type.kind]


cdef inline bint spell_types(object module, list texts, dict kinds, object name_struct, object budget) except -1:
    cdef Exported t = exported(module)
    cdef const TypeRow* type
    cdef bint is_whole = True
    cdef Py_ssize_t size = 0
    cdef int32_t row, i
    for row in range(len(module.tables.types)):
        type = t.types + row
        element = " " if type.element == NONE else texts[type.element]
        members = [texts[t.members[type.first_member + i]] for i in range(type.member_count)]
        size += len(element)
        for member in members:
            size += len(member)
        if size > 1 << 12:
            budget.reserve(size)
            size = 0
        is_whole = is_whole and element != "" and "" not in members
        text = spell_type(type, element, members, kinds)
        texts[row] = name_struct(row, text) if is_identified(type) else text
    return is_whole
