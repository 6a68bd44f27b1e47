# What a shader of model 4 or 5 binds.

from dxilkit._native.bitcode.bits cimport word_at
from dxilkit._native.passes.analysis cimport *
from dxilkit._native.passes.declarations cimport add_resource, blank_resource, unless_unset
from dxilkit._native.sm4.rdef cimport Rdef, binding_at, format_of, open_rdef, rdef_word, read_binding
from dxilkit._native.sm4.tokens cimport (
    OP_DCL_CONSTANT_BUFFER, OP_DCL_RESOURCE, OP_DCL_RESOURCE_RAW, OP_DCL_RESOURCE_STRUCTURED, OP_DCL_SAMPLER,
    OP_DCL_UAV_RAW, OP_DCL_UAV_STRUCTURED, OP_DCL_UAV_TYPED, take_extended, take_token,
)

cdef enum:
    MOST_REGISTERS = 128  # of one class, before model 5.1


cdef inline void index_resource(Analysis* a, int64_t registers) noexcept nogil:
    """File the last resource under the numbers that operands have for it. Before model 5.1, an array has several."""
    cdef const ResourceRow* row = resource_of(a, a.resources.count - 1) if not failed(&a.decoder) else NULL
    cdef int64_t i
    for i in range(0 if row == NULL or not needs_rows(a) else min(max(registers, <int64_t>1), <int64_t>MOST_REGISTERS)):
        add_pair(&a.decoder, &a.declared, row.class_ << 32 | <uint32_t>(row.id + i), a.resources.count - 1)


cdef inline bint read_rdef_bindings(Analysis* a, const uint8_t* container) noexcept nogil:
    """Add the resources that RDEF lists. False if the part is absent or damaged."""
    cdef Rdef rdef = open_rdef(container)
    cdef ResourceRow row
    cdef uint64_t i
    for i in range(rdef_word(&rdef, 8)):
        row = read_binding(&rdef, binding_at(&rdef, i))
        if rdef.is_damaged:
            break
        add_resource(a, &row)
        index_resource(a, row.count if rdef.binding_size < 40 else 1)
    return not rdef.is_damaged


cdef inline void describe_view(ResourceRow* row, uint32_t token, uint32_t types) noexcept nogil:
    """A typed resource has its dimension and samples in its opcode token. A tbuffer's return type is 6, "mixed"."""
    cdef const char* kinds = b"\0\12\1\2\3\4\5\6\7\10\11"
    row.kind = kinds[token >> 11 & 31] if token >> 11 & 31 <= 10 else 0
    row.format = format_of(types & 15)
    if row.kind == TYPED_BUFFER and row.class_ == SRV and types & 15 == 6:
        row.kind = TEXTURE_BUFFER
    if row.kind == TEXTURE_2D_MS or row.kind == TEXTURE_2D_MS_ARRAY:
        row.samples = token >> 16 & 0x7f


cdef inline void read_declared_binding(Analysis* a, DeclarationRow declaration) noexcept nogil:
    """Model 5.1 declares [id, first, last] and ends with a space. Before it, a register is its own id."""
    cdef Decoder* d = &a.decoder
    cdef uint64_t end = declaration.start + declaration.length
    d.position, d.entry = declaration.start, <uint64_t>declaration.start * 32
    cdef uint32_t token = take_extended(d, end), opcode = token % SM4_OPCODES
    cdef ResourceRow row = blank_resource(CBUFFER if opcode == OP_DCL_CONSTANT_BUFFER else SAMPLER)
    if opcode in (OP_DCL_RESOURCE, OP_DCL_RESOURCE_RAW, OP_DCL_RESOURCE_STRUCTURED):
        row.class_ = SRV
    elif OP_DCL_UAV_TYPED <= opcode <= OP_DCL_UAV_STRUCTURED:
        row.class_, row.globally_coherent = UAV, token >> 16 & 1
        row.rasterizer_ordered, row.counter = token >> 17 & 1, token >> 23 & 1
    elif opcode != OP_DCL_CONSTANT_BUFFER and opcode != OP_DCL_SAMPLER:
        return
    cdef unsigned dimensions = take_extended(d, end) >> 20 & 3
    if not dimensions:
        fail(d, "the register of a declaration has no number", 0, 0)
    row.id = take_token(d, end)
    row.first_register, row.count, row.space = row.id, 1, 0
    if dimensions == 3:  # vkd3d can put a spare token before the space
        row.first_register, row.space = take_token(d, end), word_at(d.data + 4 * end - 4)
        row.count = unless_unset(take_token(d, end))
        row.count = NONE if row.count == NONE else max(row.count - row.first_register + 1, <int64_t>0)
    if row.class_ == CBUFFER:  # its length in rows, which is 0 if it is not known
        row.kind, row.size = CONSTANT_BUFFER, (16 * <int64_t>take_token(d, end) if dimensions > 1 else 0) or NONE
    elif row.class_ == SAMPLER:
        row.kind, row.comparison = SAMPLER_STATE, token >> 11 & 15 == 1
    elif opcode in (OP_DCL_RESOURCE_STRUCTURED, OP_DCL_UAV_STRUCTURED):
        row.kind, row.stride = STRUCTURED_BUFFER, <int64_t>take_token(d, end) or NONE
    elif opcode in (OP_DCL_RESOURCE_RAW, OP_DCL_UAV_RAW):
        row.kind = RAW_BUFFER
    else:
        describe_view(&row, token, take_token(d, end))
    if not a.has_rdef:
        add_resource(a, &row)
        index_resource(a, 1)
        return
    cdef Matches listed = look_up(&a.declared, row.class_ << 32 | row.id)
    cdef ResourceRow* named = <ResourceRow*>a.resources.items + listed.pairs[0].value if listed.count else &row
    named.kind, named.size, named.stride = row.kind, row.size, row.stride


cdef inline void read_sm4_bindings(Analysis* a, const uint8_t* container) noexcept nogil:
    """RDEF knows the length of an array, where the code declares each register apart. `container` may be NULL."""
    cdef size_t i
    a.declared.count = 0
    a.has_rdef = read_rdef_bindings(a, container)
    if not a.has_rdef:
        a.resources.count = a.declared.count = 0
    sort_index(&a.declared)
    for i in range(a.decoder.declarations.count if needs_rows(a) or not a.has_rdef else 0):
        read_declared_binding(a, (<DeclarationRow*>a.decoder.declarations.items)[i])
    sort_index(&a.declared)
