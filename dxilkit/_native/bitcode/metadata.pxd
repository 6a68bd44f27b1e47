# Metadata nodes as nested Python tuples. Reflection reads little else, so this is native; it holds the GIL.

from cpython.bytes cimport PyBytes_AsString, PyBytes_FromStringAndSize
from cpython.unicode cimport PyUnicode_DecodeUTF8

from dxilkit._native.base cimport *
from dxilkit._native.bitcode.codes cimport *

# The tables of one module, as the decoder made them.
cdef struct Unpacking:
    const uint64_t* words
    const RecordRow* records
    const int32_t* metadata
    const ValueRow* values
    uint64_t module_metadata, module_values
    int64_t depth_left, items_left


cdef inline str text_of(const uint64_t* words, int32_t count):
    cdef bytes narrow = PyBytes_FromStringAndSize(NULL, count)
    cdef char* characters = PyBytes_AsString(narrow)
    cdef int32_t i
    for i in range(count):
        characters[i] = <char>words[i]
    return PyUnicode_DecodeUTF8(characters, count, "surrogateescape")


cdef inline object unpack_item(Unpacking* u, uint64_t row, dict strings, object other):
    """A node's operands are numbers plus one, or 0 for null. A failure is a LookupError(cause, record)."""
    cdef const RecordRow* record = u.records + u.metadata[row]
    cdef const uint64_t* words = u.words + record.start
    cdef int32_t i
    if record.code == METADATA_STRING:
        if row not in strings:
            strings[row] = text_of(words, record.count)
        return strings[row]
    if record.code == METADATA_VALUE and record.count > 1 and words[1] < u.module_values:  # [type, value]
        if u.values[words[1]].is_integer:
            return u.values[words[1]].bits
    if record.code != METADATA_NODE and record.code != METADATA_DISTINCT_NODE:
        return other(row)
    u.items_left -= record.count
    u.depth_left -= 1
    if u.depth_left < 0 or u.items_left < 0:
        raise LookupError("depth" if u.depth_left < 0 else "items", u.metadata[row])
    cdef list items = [None] * record.count
    for i in range(record.count):
        if words[i] > u.module_metadata:
            raise LookupError("operand", u.metadata[row])
        if words[i]:
            items[i] = unpack_item(u, words[i] - 1, strings, other)
    u.depth_left += 1
    return tuple(items)
