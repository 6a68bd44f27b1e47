# What DXIL's metadata declares: the target, the resources, and the entry points with their signatures.

from dxilkit._native.bitcode.types cimport is_struct, member_of, type_at
from dxilkit._native.passes.analysis cimport *
from dxilkit._native.passes.nodes cimport (
    item_of, length_of_node, listed_node, malformed, named_list, number_at, optional_item, optional_number, tagged,
    text_at, wrapped_value,
)

cdef enum:  # tags of an entry point, of a resource, and of a signature element
    TAG_FLAGS = 0
    TAG_HULL = 3
    TAG_THREADS = 4
    TAG_STAGE = 8
    TAG_MESH, TAG_AMPLIFICATION
    TAG_FORMAT = 0
    TAG_STRIDE, TAG_FEEDBACK, TAG_ATOMIC64, TAG_REORDER_COHERENT
    TAG_STREAM = 0
    TAG_DYNAMIC_MASK = 2
    TAG_USAGE_MASK


cdef inline void read_target(Analysis* a) noexcept nogil:
    """dx.shaderModel is [profile, major, minor]. The first entry point has the flags."""
    cdef ModuleRow* module = &a.module
    cdef int32_t node, profile, stage, flags
    a.malformed = "dx.shaderModel: the target is malformed"
    node = listed_node(a, named_list(a, "dx.shaderModel"), 0)
    if node != NONE:
        profile, module.major, module.minor = text_at(a, node, 0), number_at(a, node, 1), number_at(a, node, 2)
        for stage in range(16):
            if a.rules.profiles[stage][0] and spells(a, profile, 0, a.rules.profiles[stage]):
                module.stage = stage
    a.malformed = "dx.entryPoints: an entry point is malformed"
    node = listed_node(a, named_list(a, "dx.entryPoints"), 0)
    node = NONE if node == NONE else tagged(a, item_of(a, node, 4), TAG_FLAGS)
    flags = wrapped_value(a, node)
    if flags != NONE and value_of(a, flags).is_integer:
        module.flags = value_of(a, flags).bits
    elif node != NONE:
        malformed(a)


cdef inline void read_validator(Analysis* a) noexcept nogil:
    a.malformed = "dx.valver: the version is malformed"
    cdef int32_t node = listed_node(a, named_list(a, "dx.valver"), 0)
    if node != NONE:
        a.module.validator_major, a.module.validator_minor = number_at(a, node, 0), number_at(a, node, 1)


cdef inline int32_t name_at(Analysis* a, int32_t node, int32_t position) noexcept nogil:
    """A name's record, within a limit: it is repeated wherever its owner is, so a huge one would swell the output."""
    cdef int32_t record = text_at(a, node, position)
    if record != NONE:
        within(&a.decoder, record_of(a, record).count, a.rules.limits.name_length, "a name has more than {1:,} bytes")
    return record


cdef inline int64_t unless_unset(int64_t number) noexcept nogil:
    return NONE if number == 0xffffffffLL else number


cdef inline uint32_t without_arrays(const Analysis* a, uint32_t type) noexcept nogil:
    while type_at(&a.decoder, type).row.kind == TYPE_ARRAY:
        type = type_at(&a.decoder, type).row.element
    return type


cdef inline int64_t texel_components(const Analysis* a, int32_t declared) noexcept nogil:
    """The scalars in the T of Texture2D<T>."""
    cdef const Type* type = NULL if declared == NONE else type_at(&a.decoder, without_arrays(a, declared))
    if type == NULL or not is_struct(type) or not type.row.member_count:
        return NONE
    type = type_at(&a.decoder, member_of(&a.decoder, type, 0))
    if type.row.kind == TYPE_VECTOR or type.row.kind == TYPE_ARRAY:
        return <uint32_t>type.row.length
    return 1 if type.row.kind == TYPE_INTEGER or type.is_float else NONE


cdef inline void read_view(Analysis* a, int32_t node, ResourceRow* row) noexcept nogil:
    """An SRV goes on with [kind, samples, tags], and a UAV with [kind, coherent, counter, ordered, tags]."""
    cdef int32_t tags = item_of(a, node, 8 if row.class_ == SRV else 10)
    row.kind = number_at(a, node, 6)
    if row.class_ == SRV:
        row.samples = number_at(a, node, 7)
    else:
        row.globally_coherent, row.counter = number_at(a, node, 7) > 0, number_at(a, node, 8) > 0
        row.rasterizer_ordered = number_at(a, node, 9) > 0
    row.format = optional_number(a, tagged(a, tags, TAG_FORMAT))
    row.stride = optional_number(a, tagged(a, tags, TAG_STRIDE))
    row.feedback = optional_number(a, tagged(a, tags, TAG_FEEDBACK))
    row.atomic64 = optional_number(a, tagged(a, tags, TAG_ATOMIC64)) > 0
    row.reorder_coherent = optional_number(a, tagged(a, tags, TAG_REORDER_COHERENT)) > 0
    if TEXTURE_1D <= row.kind <= TYPED_BUFFER:
        row.components = texel_components(a, row.type)


cdef inline ResourceRow blank_resource(int64_t class_) noexcept nogil:
    cdef ResourceRow row
    memset(&row, NONE, sizeof(ResourceRow))
    row.class_ = class_
    row.comparison = row.counter = row.globally_coherent = row.reorder_coherent = False
    row.rasterizer_ordered = row.atomic64 = False
    return row


cdef inline void add_resource(Analysis* a, const ResourceRow* row) noexcept nogil:
    if within(&a.decoder, a.resources.count + 1, a.rules.limits.resources, "it declares more than {1:,} resources"):
        push(&a.decoder, &a.resources, row, sizeof(ResourceRow))


cdef inline void read_resource(Analysis* a, int32_t node, int32_t class_) noexcept nogil:
    """[id, symbol, name, space, register, count], then a constant buffer's size or a sampler's mode."""
    cdef ResourceRow row = blank_resource(class_)
    row.id, row.symbol, row.name = number_at(a, node, 0), wrapped_value(a, item_of(a, node, 1)), name_at(a, node, 2)
    row.space, row.first_register = unless_unset(number_at(a, node, 3)), unless_unset(number_at(a, node, 4))
    row.count = unless_unset(number_at(a, node, 5))
    if row.symbol != NONE and type_of(a, row.symbol).kind == TYPE_POINTER:
        row.type = type_of(a, row.symbol).element
    # From shader model 6.6 a library's global is a handle, and a bitcast keeps the HLSL type.
    if constant_code(a, row.symbol) == CONSTANT_CAST:
        row.symbol = constant_operand(a, row.symbol, 0)
    if class_ == CBUFFER:
        row.kind, row.size = CONSTANT_BUFFER, number_at(a, node, 6)
    elif class_ == SAMPLER:
        row.kind, row.comparison = SAMPLER_STATE, number_at(a, node, 6) == 1
    else:
        read_view(a, node, &row)
    add_resource(a, &row)


cdef inline void read_resources(Analysis* a) noexcept nogil:
    """dx.resources has one list of records for each class."""
    cdef int32_t lists, records, class_, i
    a.malformed = "dx.resources: a resource record is malformed"
    lists = listed_node(a, named_list(a, "dx.resources"), 0)
    for class_ in range(SAMPLER + 1):
        records = optional_item(a, lists, class_)
        for i in range(length_of_node(a, records)):
            if not failed(&a.decoder):
                read_resource(a, item_of(a, records, i), class_)


cdef inline int32_t rows_of(const ElementRow* element) noexcept nogil:
    """How many rows a signature element takes. Older compilers gave some mesh outputs more indices than rows."""
    return <int32_t>max(element.rows, <int64_t>element.index_count, <int64_t>1)


cdef inline int32_t read_element(Analysis* a, int32_t node, int32_t first_row) noexcept nogil:
    """[id, name, type, kind, indices, interpolation, rows, columns, row, column, tags]. Gives its number of rows."""
    cdef Decoder* d = &a.decoder
    cdef int32_t indices = item_of(a, node, 4), tags = item_of(a, node, 10), i
    cdef ElementRow row = ElementRow(
        number_at(a, node, 0), number_at(a, node, 2), number_at(a, node, 3), number_at(a, node, 5),
        number_at(a, node, 6), number_at(a, node, 7), <int32_t>number_at(a, node, 8), number_at(a, node, 9),
        max(optional_number(a, tagged(a, tags, TAG_STREAM)), <int64_t>0),
        max(optional_number(a, tagged(a, tags, TAG_DYNAMIC_MASK)), <int64_t>0),
        optional_number(a, tagged(a, tags, TAG_USAGE_MASK)),
        name_at(a, node, 1), <int32_t>a.semantic_indices.count, length_of_node(a, indices), first_row,
    )
    if row.start_column == 0xff:
        row.start_column = NONE
    if row.name == NONE:
        malformed(a)
    cdef uint64_t column = max(row.start_column, <int64_t>0)
    if column + row.columns > 4 or column > 3:
        fail(d, "dx.entryPoints: a signature element has {0} columns from column {1}", row.columns, column)
    cdef uint64_t rows = max(row.rows, <int64_t>row.index_count)
    if not within(d, rows, a.rules.limits.signature_rows, "dx.entryPoints: an element has more than {1} rows"):
        return 0
    for i in range(row.index_count):
        append_index(d, &a.semantic_indices, <uint32_t>number_at(a, indices, i))
    push(d, &a.elements, &row, sizeof(ElementRow))
    return rows_of(&row)


cdef inline int32_t function_in(const Analysis* a, int32_t item) noexcept nogil:
    cdef int32_t value = wrapped_value(a, item)
    return value if value != NONE and value_of(a, value).kind == FUNCTION else NONE


cdef inline void read_entries(Analysis* a) noexcept nogil:
    """An entry point is [function, name, signatures, resources, properties]."""
    cdef const RecordRow* nodes = named_list(a, "dx.entryPoints")
    cdef const char* too_many = "the signatures have more than {1:,} rows"  # they can share elements
    cdef int32_t position, node, signature, elements, i, rows, earlier_rows = 0
    cdef EntryRow row
    for position in range(0 if nodes == NULL else nodes.count):
        a.malformed = "dx.entryPoints: an entry point is malformed"
        node, rows = listed_node(a, nodes, position), 0
        row.function, row.name = function_in(a, item_of(a, node, 0)), text_at(a, node, 1)
        row.properties = item_of(a, node, 4)
        row.patch_constant_function = function_in(a, optional_item(a, tagged(a, row.properties, TAG_HULL), 0))
        row.stage = optional_number(a, tagged(a, row.properties, TAG_STAGE))
        row.stage = a.module.stage if row.stage == NONE else row.stage
        a.malformed = "dx.entryPoints: a signature element is malformed"
        for signature in range(3):
            row.elements[signature] = <int32_t>a.elements.count
            elements = optional_item(a, item_of(a, node, 2), signature)
            for i in range(length_of_node(a, elements)):
                rows += read_element(a, item_of(a, elements, i), rows)
                within(&a.decoder, earlier_rows + rows, a.rules.limits.module_signature_rows, too_many)
                if failed(&a.decoder):
                    return
        row.elements[3], earlier_rows = <int32_t>a.elements.count, earlier_rows + rows
        if not spend(a, 1):
            return
        push(&a.decoder, &a.entries, &row, sizeof(EntryRow))
