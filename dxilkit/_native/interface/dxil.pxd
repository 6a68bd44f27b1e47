# The fingerprints of a DXIL module. `Shader` reads annotations for itself, and a test holds the two readers equal.

from dxilkit._native.bitcode.types cimport is_struct, member_of
from dxilkit._native.interface.fingerprints cimport *
from dxilkit._native.passes.declarations cimport TAG_AMPLIFICATION, TAG_MESH, TAG_THREADS, without_arrays
from dxilkit._native.passes.nodes cimport (
    item_of, length_of_node, listed_node, named_list, number_at, optional_item, optional_number, tagged, text_in,
    wrapped_value,
)

cdef enum:  # tags of a field's annotation
    TAG_MATRIX = 2
    TAG_OFFSET
    TAG_NAME = 6
    TAG_COMPONENT
    TAG_BIT_FIELDS = 11
    TAG_BIT_WIDTH, TAG_VECTOR_SIZE


cdef inline uint64_t name_hash(Analysis* a, int32_t record, bint in_any_case) noexcept nogil:
    cdef int32_t length = 0 if record == NONE else record_of(a, record).count, i
    cdef uint64_t state = SEED
    for i in range(length if spend(a, length // 16) else 0):
        state = mix_letter(state, words_at(a, record_of(a, record).start)[i], in_any_case)
    return state


cdef inline uint64_t tagged_number(Analysis* a, int32_t node, int64_t tag) noexcept nogil:
    return max(optional_number(a, tagged(a, node, tag)), <int64_t>0)


cdef inline void add_elements(Analysis* a, InterfaceRow* row, const EntryRow* entry, uint64_t owner) noexcept nogil:
    cdef const ElementRow* element
    cdef int32_t signature, position, i
    for signature in range(3):
        for position in range(entry.elements[signature], entry.elements[signature + 1]):
            element = <ElementRow*>a.elements.items + position
            for i in range(min(element.rows, <int64_t>element.index_count)):  # see `rows_of`
                add_signature_row(
                    row, owner + signature, name_hash(a, element.name, True),
                    index_at(&a.semantic_indices, element.first_index + i),
                    element.start_row + i if element.start_row >= 0 else NONE,
                    (1 << element.columns) - 1 << max(element.start_column, <int64_t>0), element.stream, element.type,
                )


cdef inline void add_entries(Analysis* a, InterfaceRow* row) noexcept nogil:
    """A library's entry points are told apart by name, and their thread groups count among its signatures."""
    cdef const EntryRow* entry
    cdef int32_t group, axis
    cdef uint64_t owner
    cdef size_t i
    a.malformed, row.signatures = "dx.entryPoints: a thread group's size is malformed", SEED
    for i in range(a.entries.count):
        entry = entry_of(a, i)
        owner = name_hash(a, entry.name, False) if a.module.stage == LIBRARY else 0
        add_elements(a, row, entry, owner)
        group = tagged(a, entry.properties, TAG_MESH if entry.stage == MESH else TAG_AMPLIFICATION)
        group = tagged(a, entry.properties, TAG_THREADS) if group == NONE else optional_item(a, group, 0)
        for axis in range(3 if group != NONE else 0):
            if a.module.stage == LIBRARY:
                row.signatures += mix(mix(owner, axis), number_at(a, group, axis))
            else:
                row.threads[axis] = <uint32_t>number_at(a, group, axis)


cdef inline void index_annotations(Analysis* a) noexcept nogil:
    """A node of dx.typeAnnotations is a tag and a list. That of structs has [an undef of a type, its annotation]."""
    cdef const RecordRow* nodes = named_list(a, "dx.typeAnnotations")
    cdef int32_t position, node, value, i
    a.found.count = 0
    for position in range(0 if nodes == NULL else nodes.count):
        node = listed_node(a, nodes, position)
        for i in range((length_of_node(a, node) - 1) // 2 if number_at(a, node, 0) == 0 else 0):
            value = wrapped_value(a, item_of(a, node, 2 * i + 1))
            if value == NONE or not spend(a, 1):
                return
            # Before DXIL 1.0 was final, a helper global stood for the type.
            value = type_of(a, value).element if type_of(a, value).kind == TYPE_POINTER else value_of(a, value).type
            add_pair(&a.decoder, &a.found, value, item_of(a, node, 2 * i + 2))
    sort_index(&a.found)


cdef inline int32_t annotation_of(const Analysis* a, uint32_t type) noexcept nogil:
    """[size, a field's annotation for each member], or NONE."""
    cdef Matches found = look_up(&a.found, type)
    return <int32_t>found.pairs[0].value if found.count else NONE


cdef inline uint64_t type_hash(Analysis* a, uint32_t number, int32_t field, bint in_registers) noexcept nogil:
    """Compilers lower a matrix, and at times a vector, to arrays, so an array's length is found by counting scalars."""
    cdef const Type* type = type_at(&a.decoder, number)
    cdef int32_t matrix = tagged(a, field, TAG_MATRIX)
    cdef Shape shape = Shape(tagged_number(a, field, TAG_COMPONENT), 1, tagged_number(a, field, TAG_VECTOR_SIZE), 0, 1)
    while type.row.kind in (TYPE_ARRAY, TYPE_VECTOR) or (matrix != NONE and is_struct(type) and type.row.member_count):
        shape.columns = type.row.length if type.row.kind == TYPE_VECTOR and not shape.columns else shape.columns
        shape.elements *= 1 if is_struct(type) else type.row.length
        number = member_of(&a.decoder, type, 0) if is_struct(type) else type.row.element
        type = type_at(&a.decoder, number)
    if is_struct(type):
        return shape_hash(Shape(fields_hash(a, number, in_registers), 0, 0, 0, shape.elements))
    if matrix != NONE:  # [rows, columns, 1 if row-major]
        shape.rows, shape.columns = number_at(a, matrix, 0), number_at(a, matrix, 1)
        shape.is_row_major = number_at(a, matrix, 2) == 1
    if shape.scalar in (INT16, UINT16, FLOAT16) and not a.module.flags & a.rules.flags.native_low_precision:
        shape.scalar += MIN_PRECISION
    shape.columns = shape.columns or 1
    shape.elements //= shape.rows * shape.columns or 1
    return shape_hash(shape)


cdef inline uint64_t fields_hash(Analysis* a, uint32_t number, bint in_registers) noexcept nogil:
    """Annotated offsets are those in a constant buffer. In a structured buffer, offsets follow from the types."""
    cdef const Type* type = type_at(&a.decoder, number)
    cdef int32_t annotation = annotation_of(a, number), field, bit_fields, part, i, j
    cdef uint64_t state = SEED, offset, shape
    for i in range(min(type.row.member_count, length_of_node(a, annotation) - 1)):
        if not spend(a, 4):
            break
        field = item_of(a, annotation, i + 1)
        offset, bit_fields = tagged_number(a, field, TAG_OFFSET) * in_registers, tagged(a, field, TAG_BIT_FIELDS)
        shape = type_hash(a, member_of(&a.decoder, type, i), field, in_registers)
        if bit_fields == NONE:
            state = with_field(state, name_hash(a, text_in(a, tagged(a, field, TAG_NAME)), False), offset, shape)
        for j in range(length_of_node(a, bit_fields) if spend(a, length_of_node(a, bit_fields)) else 0):
            part = item_of(a, bit_fields, j)
            state = with_field(state, name_hash(a, text_in(a, tagged(a, part, TAG_NAME)), False), offset, shape)
            state = mix(state, tagged_number(a, part, TAG_BIT_WIDTH))
    return state


cdef inline bint add_buffer(Analysis* a, InterfaceRow* row, const ResourceRow* buffer) noexcept nogil:
    """False if its annotations were stripped. A structured buffer's type has its element as the first member."""
    cdef uint32_t number = 0 if buffer.type == NONE else without_arrays(a, buffer.type), element
    if buffer.type == NONE or not is_struct(type_at(&a.decoder, number)):
        return False
    cdef int32_t annotation = annotation_of(a, number)
    if buffer.kind != STRUCTURED_BUFFER:
        add_fields(row, buffer, fields_hash(a, number, True))
        return annotation != NONE
    if not type_at(&a.decoder, number).row.member_count:
        return False
    element = member_of(&a.decoder, type_at(&a.decoder, number), 0)
    add_fields(row, buffer, type_hash(a, element, optional_item(a, annotation, 1), False))
    return annotation != NONE or annotation_of(a, element) != NONE


cdef inline void add_reflection(Analysis* a, InterfaceRow* row) noexcept nogil:
    """Fill in the names and fields that are not known yet, if the module at hand has them all."""
    cdef InterfaceRow found
    cdef const ResourceRow* resource
    cdef bint has_names = True, has_fields = True
    cdef size_t i
    a.malformed = "dx.typeAnnotations: an annotation is malformed"
    found.names = found.named_places = found.fields = SEED
    index_annotations(a)
    for i in range(a.resources.count):
        resource = resource_of(a, i)
        has_names &= resource.name != NONE and record_of(a, resource.name).count > 0
        add_name(&found, resource, name_hash(a, resource.name, False))
        has_fields = has_fields and (not is_buffer(resource) or add_buffer(a, &found, resource))
    if has_names and not row.names and not failed(&a.decoder):
        row.names, row.named_places = found.names, found.named_places
    if has_fields and not row.fields and not failed(&a.decoder):
        row.fields = found.fields
