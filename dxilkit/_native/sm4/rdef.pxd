# Checked reads of the RDEF part. `Shader` parses it for itself, and a test holds the two readers equal.

from dxilkit._native.bitcode.bits cimport word_at
from dxilkit._native.container cimport Span, find_part
from dxilkit._native.passes.analysis cimport *
from dxilkit._native.passes.declarations cimport blank_resource, unless_unset

cdef struct Rdef:
    const uint8_t* data
    uint64_t size
    uint64_t buffer_size, binding_size, variable_size  # of each record
    bint is_damaged  # or absent


cdef inline uint64_t rdef_word(Rdef* rdef, uint64_t offset) noexcept nogil:
    rdef.is_damaged |= offset + 4 > rdef.size
    return 0 if rdef.is_damaged else word_at(rdef.data + offset)


cdef inline Rdef open_rdef(const uint8_t* container) noexcept nogil:
    """[buffer count, their offset, binding count, their offset, minor:8 major:8 stage:16, flags, creator], and from
    model 5 [mark, the header's size, each record's size]. `container` may be NULL.
    """
    cdef Span part = find_part(container, "RDEF") if container != NULL else Span(0, 0)
    cdef Rdef rdef = Rdef(NULL, part.size, 24, 32, 24, part.size < 28)
    if part.size:
        rdef.data = container + part.start
    if not rdef.is_damaged and (rdef.data[17] >= 5 or not memcmp(rdef.data + 18, b"FL", 2)):  # a library's function
        rdef.buffer_size, rdef.binding_size = rdef_word(&rdef, 36), rdef_word(&rdef, 40)
        rdef.variable_size = rdef_word(&rdef, 44)
    cdef uint64_t count = rdef_word(&rdef, 8), start = rdef_word(&rdef, 12)
    rdef.is_damaged |= count != 0 and (rdef.binding_size < 32 or start + count * rdef.binding_size > rdef.size)
    return rdef


cdef inline uint64_t binding_at(Rdef* rdef, uint64_t position) noexcept nogil:
    return rdef_word(rdef, 12) + position * rdef.binding_size


cdef inline int64_t format_of(uint64_t return_type) noexcept nogil:
    """A D3D_RESOURCE_RETURN_TYPE as DXIL numbers it."""
    return (<const char*>b"\0\16\15\4\5\11\5\12")[return_type] if return_type < 8 else 0


cdef inline ResourceRow read_binding(Rdef* rdef, uint64_t at) noexcept nogil:
    """[name, type, return type, dimension, stride, register, count, flags], and from model 5.1 [space, id]."""
    cdef const char* classes = b"\2\0\0\3\1\0\1\0\1\1\1\1"  # by D3D_SHADER_INPUT_TYPE
    cdef const char* kinds = b"\15\17\0\16\0\14\14\13\13\14\14\14"  # the same; 0 where the dimension says
    cdef const char* dimensions = b"\0\12\1\6\2\7\3\10\4\5\11\12"  # by D3D_SRV_DIMENSION
    cdef uint64_t type = rdef_word(rdef, at + 4), dimension = rdef_word(rdef, at + 12)
    rdef.is_damaged |= type >= 12
    cdef ResourceRow row = blank_resource(classes[type % 12])
    row.kind = kinds[type % 12] or (dimensions[dimension] if dimension < 12 else 0)
    row.format = format_of(rdef_word(rdef, at + 8))
    row.stride = rdef_word(rdef, at + 16) if row.kind == STRUCTURED_BUFFER else NONE
    row.first_register, row.count = rdef_word(rdef, at + 20), unless_unset(rdef_word(rdef, at + 24)) or NONE
    row.comparison = row.kind == SAMPLER_STATE and rdef_word(rdef, at + 28) & 2 != 0
    row.space = rdef_word(rdef, at + 32) if rdef.binding_size >= 40 else 0
    row.id = rdef_word(rdef, at + 36) if rdef.binding_size >= 40 else row.first_register
    return row
