# What goes into each fingerprint, in the same terms for both formats. Baselines store the results, so nothing here may
# ever change: tests/compare/fingerprints.py states the same definition in Python.
#
# Each fingerprint is a sum, since compilers list the same things in different orders. 0 means that it is not known.

from dxilkit._native.passes.analysis cimport *

cdef enum:
    SEED = 1
    MIN_PRECISION = 32  # added to the number of a 16-bit component type that takes 32 bits

cdef enum:  # as DXIL numbers component types
    BOOL = 1
    INT16, UINT16, INT32, UINT32
    FLOAT16 = 8
    FLOAT32, FLOAT64

cdef struct Shape:
    uint64_t scalar  # a component type, or for a struct the hash of its fields
    uint64_t rows, columns, is_row_major, elements


cdef inline uint64_t mix(uint64_t state, uint64_t number) noexcept nogil:
    state = (state ^ number) * 0x9e3779b97f4a7c15ULL
    return state ^ state >> 32


cdef inline uint64_t mix_letter(uint64_t state, uint64_t letter, bint in_any_case) noexcept nogil:
    return mix(state, letter - 32 if in_any_case and 97 <= letter <= 122 else letter)


cdef inline uint64_t shape_hash(Shape shape) noexcept nogil:
    return mix(mix(mix(mix(mix(SEED, shape.scalar), shape.rows), shape.columns), shape.is_row_major), shape.elements)


cdef inline uint64_t with_field(uint64_t fields, uint64_t name, uint64_t offset, uint64_t shape) noexcept nogil:
    return mix(mix(mix(fields, name), offset), shape)


cdef inline bint is_buffer(const ResourceRow* resource) noexcept nogil:
    return resource.kind in (CONSTANT_BUFFER, TEXTURE_BUFFER, STRUCTURED_BUFFER)


cdef inline uint64_t place_hash(const ResourceRow* resource) noexcept nogil:
    cdef bint is_typed = TEXTURE_1D <= resource.kind <= TYPED_BUFFER
    cdef uint64_t state = mix(mix(SEED, resource.class_), resource.kind)
    state = mix(state, max(resource.format, <int64_t>0) if is_typed else resource.comparison)
    return mix(mix(mix(state, resource.space), resource.first_register), resource.count)


cdef inline void add_place(InterfaceRow* row, const ResourceRow* resource, int64_t size) noexcept nogil:
    """What stripping leaves of a resource. `size` is that of a constant buffer."""
    row.places += place_hash(resource)
    if is_buffer(resource):
        size = resource.stride if resource.kind == STRUCTURED_BUFFER else size
        row.sizes += mix(mix(SEED, resource.kind), max(size, <int64_t>0))


cdef inline void add_name(InterfaceRow* row, const ResourceRow* resource, uint64_t name) noexcept nogil:
    row.names += name
    row.named_places += mix(name, place_hash(resource))


cdef inline void add_fields(InterfaceRow* row, const ResourceRow* buffer, uint64_t fields) noexcept nogil:
    row.fields += mix(mix(mix(SEED, buffer.kind), buffer.stride if buffer.kind == STRUCTURED_BUFFER else 0), fields)


cdef inline void add_signature_row(
    InterfaceRow* row, uint64_t signature, uint64_t semantic, uint64_t index, int64_t register, uint64_t mask,
    uint64_t stream, uint64_t type,
) noexcept nogil:
    cdef uint64_t state = mix(mix(mix(mix(SEED, signature), semantic), index), register)
    row.signatures += mix(mix(mix(state, mask), stream), UINT32 if type == BOOL else type)
