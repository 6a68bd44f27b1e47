# Metadata as plain Python data, so that only its rare items need views. The views also know their faults.
# A node's record has each operand's number plus one, or 0 for null. That of a wrapped value is [type, value].

from cpython.bytes cimport PyBytes_AsString, PyBytes_FromStringAndSize
from libc.stdint cimport int32_t, int64_t, uint64_t

from dxilkit._native.base.rows cimport RecordRow
from dxilkit._native.bitcode.codes cimport METADATA_DISTINCT_NODE, METADATA_NODE, METADATA_STRING, METADATA_VALUE
from dxilkit._native.printer.exported cimport Exported, exported


cdef inline str text_of(const uint64_t* words, int32_t count):
    cdef bytes narrow = PyBytes_FromStringAndSize(NULL, count)
    cdef char* characters = PyBytes_AsString(narrow)
    cdef int32_t i
    for i in range(count):
        characters[i] = <char>words[i]
    return narrow.decode("utf-8", "surrogateescape")


cdef inline list metadata_items(object module):
    cdef Exported t = exported(module)
    cdef const RecordRow* record
    cdef const uint64_t* words
    cdef int32_t row, i
    cdef list items = []
    for row in range(len(module.tables.metadata)):
        record = t.records + t.metadata[row]
        words = t.words + record.start
        if record.code == METADATA_STRING:
            items.append(text_of(words, record.count))
        elif record.code == METADATA_VALUE:
            items.append(words[1] if record.count > 1 and words[1] < t.module_values else module.metadata(row).row)
        elif record.code == METADATA_NODE and all([words[i] <= t.module_metadata for i in range(record.count)]):
            items.append([<int32_t>words[i] - 1 for i in range(record.count)])
        else:
            items.append(module.metadata(row).operand_rows if record.code == METADATA_NODE else module.metadata(row))
    return items


cdef inline object unpack_item(const Exported* t, uint64_t row, int depth, int64_t* left, dict leaves, module, limits):
    """`left` counts down the items that may still be unpacked."""
    cdef const RecordRow* record = t.records + t.metadata[row]
    cdef const uint64_t* words = t.words + record.start
    cdef int32_t i
    if record.code == METADATA_VALUE and record.count > 1 and words[1] < t.module_values:
        if t.values[words[1]].is_integer:
            return t.values[words[1]].bits
    if record.code != METADATA_NODE and record.code != METADATA_DISTINCT_NODE:
        if row not in leaves:
            item = text_of(words, record.count) if record.code == METADATA_STRING else module.metadata(row)
            leaves[row] = item if getattr(item, "real", None) is None else item.real
        return leaves[row]
    left[0] -= record.count
    if depth == 0:
        reason = f"metadata contains itself, or nests more than {limits.MAX_METADATA_DEPTH} deep"
        raise module.limit_error(reason, t.metadata[row])
    if left[0] < 0:
        raise module.limit_error(f"metadata unpacks to more than {limits.MAX_METADATA_ITEMS:,} items", t.metadata[row])
    cdef list items = [None] * record.count
    for i in range(record.count):
        if words[i] > t.module_metadata:
            raise module.error("a metadata node refers to an item that the module lacks", t.metadata[row])
        if words[i]:
            items[i] = unpack_item(t, words[i] - 1, depth - 1, left, leaves, module, limits)
    return tuple(items)


cdef inline tuple unpack_metadata(object module, object rows, object limits):
    cdef Exported t = exported(module)
    cdef int64_t left = limits.MAX_METADATA_ITEMS
    cdef dict leaves = {}
    if not all([0 <= row < len(module.tables.metadata) for row in rows]):
        raise ValueError("a row is outside the metadata table")
    return tuple([unpack_item(&t, row, limits.MAX_METADATA_DEPTH, &left, leaves, module, limits) for row in rows])
