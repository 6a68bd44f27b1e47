# The fingerprints of a shader of model 4 or 5, from RDEF and the signature parts.

from dxilkit._native.bitcode.bits cimport word_at
from dxilkit._native.interface.fingerprints cimport *
from dxilkit._native.sm4.rdef cimport Rdef, binding_at, open_rdef, rdef_word, read_binding
from dxilkit._native.sm4.signatures cimport SignaturePart, open_signature
from dxilkit._native.sm4.tokens cimport OP_DCL_THREAD_GROUP

cdef enum:  # D3D_SHADER_VARIABLE_CLASS; structs and interfaces follow objects
    ROW_MAJOR = 2
    OBJECT = 4


cdef inline uint64_t string_hash(
    Analysis* a, const uint8_t* data, uint64_t size, uint64_t at, bint in_any_case
) noexcept nogil:
    cdef uint64_t state = SEED
    while at < size and data[at] and spend(a, at % 16 == 0):
        state, at = mix_letter(state, data[at], in_any_case), at + 1
    return state


cdef inline uint64_t rdef_name(Analysis* a, Rdef* rdef, uint64_t at) noexcept nogil:
    return string_hash(a, rdef.data, rdef.size, rdef_word(rdef, at), False)


cdef inline uint64_t component_type(uint64_t scalar) noexcept nogil:
    """A D3D_SHADER_VARIABLE_TYPE as DXIL numbers it. One that DXIL lacks keeps clear of those that it has."""
    if scalar in (54, 56, 57):
        return MIN_PRECISION + (FLOAT16 if scalar == 54 else INT16 if scalar == 56 else UINT16)
    if scalar in (1, 2, 3):
        return BOOL if scalar == 1 else INT32 if scalar == 2 else FLOAT32
    return UINT32 if scalar == 19 else FLOAT64 if scalar == 39 else 2 * MIN_PRECISION + scalar


cdef inline uint64_t rdef_type_hash(
    Analysis* a, Rdef* rdef, uint64_t at, bint in_registers, uint64_t depth
) noexcept nogil:
    """[class:16 scalar:16, rows:16 columns:16, elements:16 member count:16, their offset]. A member is [name, type,
    offset].
    """
    cdef uint64_t kind = rdef_word(rdef, at), sides = rdef_word(rdef, at + 4), counts = rdef_word(rdef, at + 8)
    cdef uint64_t members = rdef_word(rdef, at + 12), member, fields = SEED, elements = counts & 0xffff or 1, i
    if kind & 0xffff < OBJECT:
        return shape_hash(
            Shape(component_type(kind >> 16), sides & 0xffff, sides >> 16, kind & 0xffff == ROW_MAJOR, elements)
        )
    rdef.is_damaged |= depth > a.rules.limits.type_depth
    for i in range(counts >> 16):
        if rdef.is_damaged or not spend(a, 4):
            break
        member = members + 12 * i
        fields = with_field(
            fields, rdef_name(a, rdef, member), rdef_word(rdef, member + 8) * in_registers,
            rdef_type_hash(a, rdef, rdef_word(rdef, member + 4), in_registers, depth + 1),
        )
    return shape_hash(Shape(fields, 0, 0, 0, elements))


cdef inline uint64_t variables_hash(Analysis* a, Rdef* rdef, uint64_t buffer, bint in_registers) noexcept nogil:
    """A buffer is [name, variable count, their offset, size, flags, type], and a variable [name, offset, size, flags,
    type]. A structured buffer's one variable is its element.
    """
    cdef uint64_t fields = SEED, variable, shape, i
    for i in range(rdef_word(rdef, buffer + 4)):
        if rdef.is_damaged or not spend(a, 4):
            break
        variable = rdef_word(rdef, buffer + 8) + i * rdef.variable_size
        shape = rdef_type_hash(a, rdef, rdef_word(rdef, variable + 16), in_registers, 0)
        fields = with_field(fields, rdef_name(a, rdef, variable), rdef_word(rdef, variable + 4), shape)
        fields = fields if in_registers else shape
    return fields


cdef inline bint add_rdef_buffer(
    Analysis* a, Rdef* rdef, InterfaceRow* row, const ResourceRow* resource, uint64_t name
) noexcept nogil:
    """False if RDEF has no layout for it. That of an array of buffers is named after the first."""
    cdef uint64_t type = 3 if resource.kind == STRUCTURED_BUFFER else resource.kind == TEXTURE_BUFFER, buffer, i
    cdef uint64_t first = mix(mix(mix(name, ord("[")), ord("0")), ord("]"))
    for i in range(rdef_word(rdef, 0)):
        if rdef.is_damaged or not spend(a, 1):
            break
        buffer = rdef_word(rdef, 4) + i * rdef.buffer_size
        if rdef_word(rdef, buffer + 20) == type and rdef_name(a, rdef, buffer) in (name, first):
            add_fields(row, resource, variables_hash(a, rdef, buffer, type != 3))
            return True
    return False


cdef inline void add_sm4_resources(Analysis* a, InterfaceRow* row, const uint8_t* container) noexcept nogil:
    """A constant buffer's size is left out: the code declares only as much as it reads."""
    cdef Rdef rdef = open_rdef(container)
    cdef bint has_names = a.has_rdef or not a.resources.count, has_fields = True
    cdef ResourceRow resource
    cdef uint64_t name
    cdef size_t i
    row.places = row.sizes = row.names = row.named_places = row.fields = SEED
    for i in range(a.resources.count):
        resource = read_binding(&rdef, binding_at(&rdef, i)) if a.has_rdef else resource_of(a, i)[0]
        add_place(row, &resource, 0)
        add_name(row, &resource, rdef_name(a, &rdef, binding_at(&rdef, i)))
    for i in range(a.resources.count):
        resource = read_binding(&rdef, binding_at(&rdef, i)) if a.has_rdef else resource_of(a, i)[0]
        if is_buffer(&resource) and has_fields:
            name = rdef_name(a, &rdef, binding_at(&rdef, i))
            has_fields = add_rdef_buffer(a, &rdef, row, &resource, name) and not rdef.is_damaged
    if not has_names or failed(&a.decoder):
        row.names = row.named_places = 0
    if not has_fields or failed(&a.decoder):
        row.fields = 0


cdef inline void add_sm4_signatures(Analysis* a, InterfaceRow* row, const uint8_t* container) noexcept nogil:
    cdef const char* types = b"\0\5\4\11"  # by D3D_REGISTER_COMPONENT_TYPE
    cdef const char* precisions = b"\0\10\10\0\2\3"  # by D3D_MIN_PRECISION
    cdef const uint8_t* stored
    cdef SignaturePart part
    cdef uint64_t signature, precision, type, i
    row.signatures = SEED
    for signature in range(3):
        part = open_signature(a, container, signature)
        for i in range(part.count):
            stored = part.rows + i * part.row_size
            type, precision = word_at(stored + 12), word_at(stored + 24) if part.row_size == 32 else 0
            add_signature_row(
                row, signature, string_hash(a, part.data, part.size, word_at(stored), True), word_at(stored + 4),
                <int32_t>word_at(stored + 16), stored[20] & 15, word_at(stored - 4) if part.row_size > 24 else 0,
                precisions[precision] if 0 < precision < 6 else types[type] if type < 4 else type,
            )


cdef inline void add_thread_group(const Analysis* a, InterfaceRow* row) noexcept nogil:
    cdef const DeclarationRow* declaration
    cdef const uint8_t* tokens
    cdef size_t i
    for i in range(a.decoder.declarations.count):
        declaration = <DeclarationRow*>a.decoder.declarations.items + i
        tokens = a.decoder.data + 4 * <size_t>declaration.start
        if word_at(tokens) % SM4_OPCODES == OP_DCL_THREAD_GROUP and declaration.length >= 4:
            memcpy(row.threads, tokens + 4, sizeof(row.threads))
