# The type table.

from dxilkit._native.base cimport *
from dxilkit._native.bitcode.codes cimport *
from dxilkit._native.bitcode.records cimport enter, next_operand, next_record, operands_left
from dxilkit._native.bitcode.tables cimport keep_record


cdef inline Type* type_at(const Decoder* d, uint32_t number) noexcept nogil:
    """Valid until the next type is added."""
    return <Type*>d.types.items + number


cdef inline uint32_t member_of(const Decoder* d, const Type* type, size_t position) noexcept nogil:
    return index_at(&d.members, type.row.first_member + position)


cdef inline bint is_struct(const Type* type) noexcept nogil:
    return type.row.kind == TYPE_STRUCT or type.row.kind == TYPE_NAMED_STRUCT


cdef inline bint is_named(const Type* type) noexcept nogil:
    return type.row.kind == TYPE_NAMED_STRUCT or type.row.kind == TYPE_OPAQUE


cdef inline uint32_t next_type(Decoder* d) noexcept nogil:
    """The record's next operand as a type. Type 0 stands in after a fault: callers make sure that there is one."""
    cdef uint64_t number = next_operand(d)
    if number >= d.listed_types:
        return fail(d, "a record uses type {0}, but the module has {1}", number, d.listed_types)
    return <uint32_t>number


cdef inline uint32_t element_of(Decoder* d, uint32_t type, int32_t kind) noexcept nogil:
    """What a pointer points to, or what a vector holds."""
    if type_at(d, type).row.kind != kind:
        return fail(d, "type {0} is not a pointer" if kind == TYPE_POINTER else "type {0} is not a vector", type, 0)
    return type_at(d, type).row.element


cdef inline void forget_types(Decoder* d) noexcept nogil:
    d.types.count = d.members.count = d.listed_types = 0
    memset(d.integer_types, NONE, sizeof(d.integer_types))


cdef inline Type* add_type(Decoder* d, int32_t kind) noexcept nogil:
    if not within(d, d.types.count + 1, d.limits.types, "the module has more than {1:,} types"):
        return NULL
    cdef Type* type = <Type*>append(d, &d.types, sizeof(Type))
    if type != NULL:
        memset(type, 0, sizeof(Type))
        type.row.kind, type.row.first_member = kind, <int32_t>d.members.count
        type.row.element = type.row.name = type.first_derived = type.next_derived = NONE
        type.is_float = kind == TYPE_HALF or TYPE_FLOAT <= kind <= TYPE_DOUBLE or TYPE_FP80 <= kind <= TYPE_PPC_FP128
    return type


cdef inline uint32_t next_part(Decoder* d) noexcept nogil:
    """A part of the type being read. It may come later in the table, so `link_type` checks it."""
    return <uint32_t>min(next_operand(d), <uint64_t>0x7fffffff)


cdef inline void read_members(Decoder* d, Type* type) noexcept nogil:
    """The rest of the record, each as by `next_part`."""
    cdef size_t count = operands_left(d), i
    if not count or not reserve(d, &d.members, d.members.count + count, sizeof(uint32_t)):
        return
    cdef uint32_t* members = <uint32_t*>d.members.items + d.members.count
    for i in range(count):
        members[i] = <uint32_t>min((<uint64_t*>d.operands.items)[d.cursor + i], <uint64_t>0x7fffffff)
    d.members.count += count
    type.row.member_count = <int32_t>count


cdef inline void read_type(Decoder* d, int32_t name) noexcept nogil:
    if not TYPE_COUNT < d.code <= TYPE_FUNCTION:
        fail(d, "the type table has the unknown code {0}", d.code, 0)
        return
    cdef Type* type = add_type(d, TYPE_FUNCTION if d.code == TYPE_OLD_FUNCTION else <int32_t>d.code)
    if type == NULL:
        return
    if is_named(type):
        type.row.name = name
    if d.code == TYPE_INTEGER:  # [bits]
        type.row.length = next_operand(d)
        if not 0 < type.row.length < 1 << 23:
            fail(d, "an integer type has {0} bits", type.row.length, 0)
    elif d.code == TYPE_POINTER:  # [pointee, address space?]
        type.row.element = next_part(d)
        type.row.length = next_operand(d) if operands_left(d) else 0
    elif d.code == TYPE_ARRAY or d.code == TYPE_VECTOR:  # [length, element]
        type.row.length = next_operand(d)
        type.row.element = next_part(d)
    elif is_struct(type) or type.row.kind == TYPE_FUNCTION:  # [packed, fields...], [variadic, result, parameters...]
        type.row.flag = next_operand(d) != 0
        if d.code == TYPE_OLD_FUNCTION:
            next_operand(d)  # its attributes
        if type.row.kind == TYPE_FUNCTION:
            type.row.element = next_part(d)
        read_members(d, type)


cdef inline void link_part(Decoder* d, uint32_t number, uint32_t part) noexcept nogil:
    """Only a named struct may be used before it is listed, so the spelling of a type always ends."""
    cdef Type* type = type_at(d, number)
    if part >= d.types.count or (part >= number and not is_named(type_at(d, part))):
        fail(d, "type {0} is made of type {1}, which does not come before it", number, part)
    elif not is_named(type):
        type.has_metadata |= type_at(d, part).row.kind == TYPE_METADATA
        type.depth = max(type.depth, type_at(d, part).depth + 1)
        type.weight += type_at(d, part).weight + 1
        within(d, type.depth, d.limits.type_depth, "a type is nested more than {1} deep")
        within(d, type.weight, d.limits.type_weight, "a type is spelled with more than {1:,} others")


cdef inline void link_type(Decoder* d, uint32_t number) noexcept nogil:
    """Check a type's parts, and file it where an instruction's result will look for it."""
    cdef Type* type = type_at(d, number)
    cdef int32_t base = NONE, i
    if type.row.element != NONE:
        link_part(d, number, type.row.element)
    for i in range(type.row.member_count):
        link_part(d, number, member_of(d, type, i))
    if failed(d):
        return
    if type.row.kind == TYPE_INTEGER and type.row.length <= 64:
        d.integer_types[type.row.length] = number
    elif type.row.kind == TYPE_POINTER or type.row.kind == TYPE_VECTOR:
        base = type.row.element
        type.is_float = type.row.kind == TYPE_VECTOR and type_at(d, base).is_float
    elif type.row.kind == TYPE_STRUCT and type.row.member_count == 2 and not type.row.flag:
        base = member_of(d, type, 0)
    if base != NONE:
        type.next_derived = type_at(d, base).first_derived
        type_at(d, base).first_derived = number


cdef inline void read_types(Decoder* d) noexcept nogil:
    cdef Block block = enter(d, d.inner, 1 << TYPE_NAME, 0)
    cdef int32_t record, name = NONE
    cdef uint32_t number
    if d.types.count:
        fail(d, "the module has two type tables", 0, 0)
    while next_record(d, &block):
        record = keep_record(d, &block)
        if d.code == TYPE_NAME:
            name = record
        elif d.code != TYPE_COUNT:
            read_type(d, name)
            if d.code == TYPE_NAMED_STRUCT or d.code == TYPE_OPAQUE:
                name = NONE
    for number in range(d.types.count):
        if not failed(d):
            link_type(d, number)
    d.listed_types = <uint32_t>d.types.count


cdef inline uint32_t integer_type(Decoder* d, uint32_t bits) noexcept nogil:
    """`bits` is at most 64."""
    if d.integer_types[bits] != NONE:
        return d.integer_types[bits]
    cdef Type* type = add_type(d, TYPE_INTEGER)
    if type == NULL:
        return 0
    type.row.length = bits
    link_type(d, <uint32_t>d.types.count - 1)
    return <uint32_t>d.types.count - 1


cdef inline uint32_t derived_type(Decoder* d, int32_t kind, uint32_t base, uint64_t detail) noexcept nogil:
    """A pointer to `base` in address space `detail`, a vector of `detail` of them, or the struct {base, detail}."""
    cdef int32_t number = type_at(d, base).first_derived
    cdef uint64_t steps = 0
    cdef Type* type
    while number != NONE:
        type = type_at(d, number)
        if type.row.kind == kind and detail == (member_of(d, type, 1) if kind == TYPE_STRUCT else type.row.length):
            return number
        steps += 1
        if not within(d, steps, d.limits.derived_types, "more than {1:,} pointer and vector types share an element"):
            return 0
        number = type.next_derived
    type = add_type(d, kind)
    if type == NULL:
        return 0
    if kind == TYPE_STRUCT:
        append_index(d, &d.members, base)
        append_index(d, &d.members, <uint32_t>detail)
        type.row.member_count = <int32_t>d.members.count - type.row.first_member
    else:
        type.row.element, type.row.length = base, detail
    link_type(d, <uint32_t>d.types.count - 1)
    return <uint32_t>d.types.count - 1
