# A scan's four lists of registers, such as `t0 u2-u5 t8-,space1`: all that are bound, read, written, and unused.
#
# Each is a line of text. An empty line means that the file does not say, and no registers is "none".

from dxilkit._native.passes.access cimport ResourceNote, use_at
from dxilkit._native.passes.analysis cimport *


cdef inline void write_text(Analysis* a, const char* text, size_t length) noexcept nogil:
    if length and reserve(&a.decoder, &a.registers, a.registers.count + length, 1):
        memcpy(<char*>a.registers.items + a.registers.count, text, length)
        a.registers.count += length


cdef inline void write_number(Analysis* a, const char* prefix, size_t length, uint64_t number) noexcept nogil:
    cdef char digits[20]
    cdef size_t first = 20
    while number or first == 20:
        first -= 1
        digits[first], number = 48 + number % 10, number // 10
    write_text(a, prefix, length)
    write_text(a, digits + first, 20 - first)


cdef inline void write_registers(Analysis* a, const ResourceRow* resource) noexcept nogil:
    cdef const char* letter = <const char*>b"tubs" + resource.class_
    if resource.first_register == NONE:
        write_text(a, letter, 1)
        write_text(a, "?", 1)
    else:
        write_number(a, letter, 1, resource.first_register)
        write_text(a, "-", resource.count == NONE or resource.count > 1)
        if resource.count > 1:
            write_number(a, letter, 1, resource.first_register + resource.count - 1)
    if resource.space > 0:
        write_number(a, ",space", 6, resource.space)


cdef inline bint is_listed(size_t line, int32_t access) noexcept nogil:
    if line == 1 or line == 2:
        return access & MODIFY != 0 or access & (READ if line == 1 else WRITE) != 0
    return line == 0 or access == 0


cdef inline void list_registers(Analysis* a, bint has_resources, bint has_access) noexcept nogil:
    """Write an input's four lists, in one order for every format: by class, then space, then register."""
    cdef const ResourceRow* resource
    cdef const ResourceNote* notes = <ResourceNote*>a.resource_notes.items
    cdef size_t start, line, i
    cdef int64_t row
    cdef int32_t access
    a.found.count = 0
    for i in range(a.resources.count if has_resources else 0):
        resource = resource_of(a, i)
        add_pair(
            &a.decoder, &a.found, resource.class_ << 32 | max(resource.space, <int64_t>0),
            <int64_t><uint32_t>resource.first_register << 31 | i,
        )
    sort_index(&a.found)
    for line in range(4):
        start = a.registers.count
        for i in range(a.found.count if line == 0 or has_access else 0):
            row = (<Pair*>a.found.items)[i].value & 0x7fffffff
            access = use_at(a, notes[row].use).access if has_access and notes[row].scope else 0
            if is_listed(line, access):
                write_text(a, " ", a.registers.count > start)
                write_registers(a, resource_of(a, row))
        if a.registers.count == start and (has_access if line else has_resources):
            write_text(a, "none", 4)
        write_text(a, "\n", 1)
