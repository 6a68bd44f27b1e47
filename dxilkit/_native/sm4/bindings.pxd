# The registers that a shader of model 4 or 5 binds, for scans. A test holds them equal to what `Shader` reads.

from dxilkit._native.bitcode.bits cimport word_at
from dxilkit._native.container cimport Span, find_part
from dxilkit._native.passes.analysis cimport *
from dxilkit._native.passes.declarations cimport add_resource, blank_resource, unless_unset
from dxilkit._native.sm4.tokens cimport (
    OP_DCL_CONSTANT_BUFFER, OP_DCL_RESOURCE, OP_DCL_RESOURCE_RAW, OP_DCL_RESOURCE_STRUCTURED, OP_DCL_SAMPLER,
    OP_DCL_UAV_STRUCTURED, OP_DCL_UAV_TYPED, take_extended, take_token,
)


cdef inline bint read_rdef_bindings(Analysis* a, const uint8_t* rdef, uint64_t size) noexcept nogil:
    """False if the part is absent or damaged.

    Its header is [buffers:2, binding count, their offset, minor:8 major:8 ..., flags, creator], and from model 5
    [mark, its size, a buffer's size, a binding's size]. A binding is [name, type, 3 words, register, count, flags],
    and from model 5.1 [space, id].
    """
    cdef const char* classes = b"\2\0\0\3\1\0\1\0\1\1\1\1"  # by D3D_SHADER_INPUT_TYPE
    if size < 28 or (rdef[17] >= 5 and size < 48):
        return False
    cdef uint64_t count = word_at(rdef + 8), start = word_at(rdef + 12), i
    cdef uint64_t stride = word_at(rdef + 40) if rdef[17] >= 5 else 32
    cdef const uint8_t* binding
    cdef ResourceRow row
    if count and (stride < 32 or start > size or count * stride > size - start):
        return False
    for i in range(count):
        binding = rdef + start + i * stride
        if word_at(binding + 4) >= 12:
            return False
        row = blank_resource(classes[word_at(binding + 4)])
        row.first_register, row.space = word_at(binding + 20), word_at(binding + 32) if stride >= 40 else 0
        row.count = unless_unset(word_at(binding + 24)) if word_at(binding + 24) else NONE
        add_resource(a, &row)
    return True


cdef inline void read_declared_binding(Analysis* a, DeclarationRow declaration) noexcept nogil:
    """Model 5.1 declares [id, first, last] and ends with a space. Before it, there is only the register."""
    cdef Decoder* d = &a.decoder
    cdef uint64_t end = declaration.start + declaration.length
    d.position, d.entry = declaration.start, <uint64_t>declaration.start * 32
    cdef unsigned opcode = take_extended(d, end) % SM4_OPCODES
    cdef ResourceRow row = blank_resource(CBUFFER if opcode == OP_DCL_CONSTANT_BUFFER else SAMPLER)
    if opcode in (OP_DCL_RESOURCE, OP_DCL_RESOURCE_RAW, OP_DCL_RESOURCE_STRUCTURED):
        row.class_ = SRV
    elif OP_DCL_UAV_TYPED <= opcode <= OP_DCL_UAV_STRUCTURED:
        row.class_ = UAV
    elif opcode != OP_DCL_CONSTANT_BUFFER and opcode != OP_DCL_SAMPLER:
        return
    cdef unsigned dimensions = take_extended(d, end) >> 20 & 3
    row.first_register, row.count, row.space = take_token(d, end), 1, 0
    if dimensions == 3:
        row.first_register, row.space = take_token(d, end), word_at(d.data + 4 * end - 4)
        row.count = unless_unset(take_token(d, end))
        row.count = NONE if row.count == NONE else max(row.count - row.first_register + 1, <int64_t>0)
    add_resource(a, &row)


cdef inline void read_sm4_bindings(Analysis* a, const uint8_t* container) noexcept nogil:
    """RDEF knows the length of an array, where the code declares each register apart."""
    cdef Span rdef = find_part(container, "RDEF")
    cdef size_t i
    if not read_rdef_bindings(a, container + rdef.start, rdef.size):
        a.resources.count = 0
        for i in range(a.decoder.declarations.count):
            read_declared_binding(a, (<DeclarationRow*>a.decoder.declarations.items)[i])
