# Text that grows piece by piece in a bytearray, within a TextLimit.

from cpython.bytearray cimport PyByteArray_AsString, PyByteArray_Resize
from cpython.list cimport PyList_GetItem
from cpython.object cimport PyObject
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from dxilkit._native.base.rows cimport NONE

cdef extern from "Python.h":  # for a borrowed reference, which Cython's own declaration would count
    const char* PyUnicode_AsUTF8AndSize(PyObject* text, Py_ssize_t* size) except NULL

cdef struct Text:
    PyObject* storage  # the caller keeps these two alive
    PyObject* budget
    char* start
    Py_ssize_t size, capacity, paid


cdef inline char* room(Text* text, Py_ssize_t size) except NULL:
    """Where the next `size` bytes may be written."""
    if text.size + size > text.capacity:
        (<object>text.budget).reserve(text.size + size - text.paid)
        text.paid, text.capacity = text.size + size, 2 * (text.size + size)
        PyByteArray_Resize(<object>text.storage, text.capacity)
        text.start = PyByteArray_AsString(<object>text.storage)
    return text.start + text.size


cdef inline int put_bytes(Text* text, const char* piece, Py_ssize_t size) except -1:
    memcpy(room(text, size), piece, size)
    text.size += size
    return 0


cdef inline int put(Text* text, bytes piece) except -1:
    return put_bytes(text, piece, len(piece))


cdef inline int put_item(Text* text, list texts, Py_ssize_t row) except -1:
    """One of a list of names or types, which are ASCII. The row is checked."""
    cdef Py_ssize_t size = 0
    cdef const char* characters = PyUnicode_AsUTF8AndSize(PyList_GetItem(texts, row), &size)
    return put_bytes(text, characters, size)


cdef inline int put_name(Text* text, list names, const int32_t* slots, int32_t row) except -1:
    """A value as an operand. Most go by their slot, of which no string is made."""
    cdef int32_t number = slots[row], size = 2, rest = number // 10, at
    if number == NONE:
        return put_item(text, names, row)
    while rest:
        size, rest = size + 1, rest // 10
    cdef char* out = room(text, size)
    out[0] = b"%"
    for at in range(size - 1, 0, -1):
        out[at], number = <char>(48 + number % 10), number // 10
    text.size += size
    return 0
