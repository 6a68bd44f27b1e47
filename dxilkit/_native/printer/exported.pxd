# A module's tables, handed back from Python. base/rows.pxd says what it has checked.

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int32_t, uint64_t

from dxilkit._native.base.rows cimport BodyRow, InstructionRow, RecordRow, TypeRow, ValueRow

cdef struct Exported:
    const uint64_t* words
    const RecordRow* records
    const TypeRow* types
    const int32_t* members
    const ValueRow* values
    const int32_t* metadata
    const BodyRow* bodies
    const InstructionRow* instructions
    const int32_t* operands
    uint64_t module_values, module_metadata


cdef inline void* rows_of(object table) except? NULL:
    cdef Py_buffer buffer
    PyObject_GetBuffer(table, &buffer, PyBUF_SIMPLE)
    cdef void* rows = buffer.buf
    PyBuffer_Release(&buffer)
    return rows


cdef inline Exported exported(object module) except *:
    """The pointers hold for as long as the module does, because its tables never change."""
    tables = module.tables
    return Exported(
        <uint64_t*>rows_of(tables.words), <RecordRow*>rows_of(tables.records), <TypeRow*>rows_of(tables.types),
        <int32_t*>rows_of(tables.members), <ValueRow*>rows_of(tables.values), <int32_t*>rows_of(tables.metadata),
        <BodyRow*>rows_of(tables.bodies), <InstructionRow*>rows_of(tables.instructions),
        <int32_t*>rows_of(tables.operands), tables.module_values, tables.module_metadata,
    )


cdef inline list select_records(object records, int first, int count, int block, int code):
    cdef const RecordRow* rows = <RecordRow*>rows_of(records)
    cdef int row, end = min(first + count, len(records))
    return [row for row in range(max(first, 0), end) if rows[row].code == code and rows[row].block == block]
