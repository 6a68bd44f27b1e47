# Checked reads of metadata nodes. An item is a row of `metadata`, or NONE for null; a wrong one is `a.malformed`.

from dxilkit._native.passes.analysis cimport *


cdef inline int32_t malformed(Analysis* a) noexcept nogil:
    fail(&a.decoder, a.malformed, 0, 0)
    return NONE


cdef inline const RecordRow* item_record(const Analysis* a, int32_t item) noexcept nogil:
    return record_of(a, index_at(&a.decoder.tables.metadata, item))


cdef inline int32_t length_of_node(Analysis* a, int32_t node) noexcept nogil:
    """How many items a node has. Null has none."""
    if node != NONE and item_record(a, node).code not in (METADATA_NODE, METADATA_DISTINCT_NODE):
        malformed(a)
    return 0 if node == NONE or failed(&a.decoder) else item_record(a, node).count


cdef inline int32_t item_of(Analysis* a, int32_t node, int32_t position) noexcept nogil:
    if position >= length_of_node(a, node):
        return malformed(a)
    cdef uint64_t number = words_at(a, item_record(a, node).start)[position]
    if number > a.decoder.module_metadata:
        fail(&a.decoder, "a metadata node refers to an item that the module lacks", 0, 0)
        return NONE
    return <int32_t>number - 1


cdef inline int32_t optional_item(Analysis* a, int32_t node, int32_t position) noexcept nogil:
    return item_of(a, node, position) if position < length_of_node(a, node) else NONE


cdef inline int32_t wrapped_value(const Analysis* a, int32_t item) noexcept nogil:
    """The value in an item of the form [type, value], or NONE."""
    if item == NONE or item_record(a, item).code != METADATA_VALUE or item_record(a, item).count < 2:
        return NONE
    cdef uint64_t number = words_at(a, item_record(a, item).start)[1]
    return <int32_t>number if number < a.decoder.module_values else NONE


cdef inline int64_t optional_number(Analysis* a, int32_t item) noexcept nogil:
    cdef int64_t number = integer_of(a, wrapped_value(a, item))
    return number if number != NONE or item == NONE else malformed(a)


cdef inline int64_t number_at(Analysis* a, int32_t node, int32_t position) noexcept nogil:
    cdef int64_t number = optional_number(a, item_of(a, node, position))
    return number if number != NONE else malformed(a)


cdef inline int32_t text_in(Analysis* a, int32_t item) noexcept nogil:
    """The record of a string, or NONE for null."""
    if item != NONE and item_record(a, item).code != METADATA_STRING:
        return malformed(a)
    return NONE if item == NONE else <int32_t>index_at(&a.decoder.tables.metadata, item)


cdef inline int32_t text_at(Analysis* a, int32_t node, int32_t position) noexcept nogil:
    return text_in(a, item_of(a, node, position))


cdef inline int32_t tagged(Analysis* a, int32_t node, int64_t tag) noexcept nogil:
    """The item that follows a tag, in a list where tags and items alternate. Newer compilers add tags."""
    cdef int32_t length = length_of_node(a, node), found = NONE, i
    if length % 2:
        return malformed(a)
    for i in range(length // 2 if spend(a, length // 16) else 0):
        if integer_of(a, wrapped_value(a, item_of(a, node, 2 * i))) == tag:
            found = item_of(a, node, 2 * i + 1)
    return found


cdef inline const RecordRow* named_list(Analysis* a, const char* name) noexcept nogil:
    """The record that lists the nodes of some named metadata, which follows that of its name. NULL if there is none."""
    cdef size_t count = a.decoder.tables.records.count, i
    for i in range(count):
        if record_of(a, i).code == METADATA_NAME and record_of(a, i).block == BLOCK_METADATA:
            if record_of(a, i).body == NONE and spells(a, <int32_t>i, 0, name):
                if i + 1 < count and record_of(a, i + 1).code == METADATA_NAMED_NODE:
                    return record_of(a, i + 1)
                fail(&a.decoder, "a metadata name is not followed by its nodes", 0, 0)
    return NULL


cdef inline int32_t listed_node(Analysis* a, const RecordRow* nodes, int32_t position) noexcept nogil:
    """One of the nodes of some named metadata. NONE past the last."""
    if nodes == NULL or position >= nodes.count:
        return NONE
    cdef uint64_t number = words_at(a, nodes.start)[position]
    return <int32_t>number if number < a.decoder.module_metadata else malformed(a)
