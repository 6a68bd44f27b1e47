# A scan's `interface` columns for one input. This comes last, since it reads other modules over the program's rows.

from dxilkit._native.bitcode.layout cimport lay_out
from dxilkit._native.bitcode.module cimport read_module
from dxilkit._native.container cimport Span, find_part, open_program
from dxilkit._native.interface.dxil cimport add_entries, add_reflection
from dxilkit._native.interface.fingerprints cimport *
from dxilkit._native.interface.sm4 cimport add_sm4_resources, add_sm4_signatures, add_thread_group
from dxilkit._native.passes.declarations cimport read_resources, read_target


cdef inline bint forgive(Analysis* a) noexcept nogil:
    """Whether there was a fault. Damaged reflection is no error of the shader's, and only leaves less known."""
    cdef bint has_failed = failed(&a.decoder)
    memset(&a.decoder.fault, 0, sizeof(Fault))
    a.steps = 0
    return has_failed


cdef inline void add_side_module(Analysis* a, InterfaceRow* row, const uint8_t* container, Span part) noexcept nogil:
    cdef Decoder* d = &a.decoder
    cdef ShaderRow header
    cdef size_t i
    a.resources.count, d.building = 0, True
    if open_program(d, container, &part, &header) and read_module(d, container + part.start, part.size):
        for i in range(d.types.count):  # which refuses a type that contains itself
            lay_out(d, <uint32_t>i, 0)
    if not failed(d):
        read_target(a)
        read_resources(a)
    if not failed(d):
        add_reflection(a, row)
    forgive(a)


cdef inline void add_dxil(Analysis* a, InterfaceRow* row, const uint8_t* container) noexcept nogil:
    cdef const char* parts = "STATILDB"
    cdef size_t i
    if a.entries.count:
        add_entries(a, row)
        row.signatures *= not forgive(a)
    if not a.has_resources:
        return
    row.places = row.sizes = SEED
    for i in range(a.resources.count):
        add_place(row, resource_of(a, i), resource_of(a, i).size)
    add_reflection(a, row)
    forgive(a)
    for i in range(2):
        if container != NULL and not (row.names and row.fields) and find_part(container, parts + 4 * i).size:
            add_side_module(a, row, container, find_part(container, parts + 4 * i))


cdef inline void write_entry_name(Analysis* a) noexcept nogil:
    """Each name ends in a zero, which none may hold."""
    cdef int32_t record = entry_of(a, 0).name if a.entries.count and a.module.stage != LIBRARY else NONE, i
    cdef int32_t length = 0 if record == NONE else min(record_of(a, record).count, <int32_t>a.rules.limits.name_length)
    cdef uint8_t letter
    for i in range(length + 1):
        letter = (<uint8_t>words_at(a, record_of(a, record).start)[i] or ord("?")) if i < length else 0
        push(&a.decoder, &a.entry_names, &letter, 1)


cdef inline void find_interface(Analysis* a, int32_t format, const uint8_t* container) noexcept nogil:
    """`format` is NO_CODE for an input that could not be read, and `container` is NULL for a bare program."""
    cdef InterfaceRow* row = <InterfaceRow*>append(&a.decoder, &a.interfaces, sizeof(InterfaceRow))
    write_entry_name(a)
    if failed(&a.decoder):
        return
    memset(row, 0, sizeof(InterfaceRow))
    forgive(a)
    if format == FORMAT_DXIL:
        add_dxil(a, row, container)
    elif format == FORMAT_DXBC:
        add_thread_group(a, row)
        if container != NULL:
            add_sm4_signatures(a, row, container)
            row.signatures *= not forgive(a)
        if a.has_resources:
            add_sm4_resources(a, row, container)
            forgive(a)
