"""The Python face of the native code in _native/. `_core.pyi` gives its types."""

cimport cython
from cpython.buffer cimport PyBUF_SIMPLE, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytes cimport PyBytes_AsString, PyBytes_FromStringAndSize
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy

from dxilkit._native.bitcode.bits cimport word_at
from dxilkit._native.bitcode.bodies cimport read_body
from dxilkit._native.base.bytewise cimport find_container_magic, fnv1, md5_state
from dxilkit._native.container cimport Span, open_container
from dxilkit._native.passes.counters cimport Feed, Feeds, Rules, count_input
from dxilkit._native.bitcode.layout cimport lay_out
from dxilkit._native.bitcode.metadata cimport Unpacking, unpack_item
from dxilkit._native.bitcode.module cimport read_module
from dxilkit._native.base.platform cimport WIDE_PATHS, read_start
from dxilkit._native.bitcode.results cimport dxil_slot
from dxilkit._native.base.rows cimport (
    COUNTERS, NONE, BodyRow, FunctionRow, InstructionRow, RecordRow, TallyRow, TypeRow, ValueRow,
)
from dxilkit._native.base.state cimport (
    DXIL_RANGE, LLVM_OPCODES, SM4_OPCODES, Decoder, Fault, Limits, Type, Vector, failed, index_at, release,
)

import os
import struct


@cython.final
cdef class Setup:
    cdef Limits limits
    cdef Rules rules
    cdef list packed_feeds

    def __cinit__(self, limits, llvm, dxil, sm4):
        self.limits = Limits(
            limits["MAX_BITCODE_BYTES"], limits["MAX_ABBREVIATION_FIELDS"], limits["MAX_RECORD_OPERANDS"],
            limits["MAX_TYPES"], limits["MAX_TYPE_DEPTH"], limits["MAX_TYPE_WEIGHT"], limits["MAX_DERIVED_TYPES"],
            limits["MAX_VALUES"], limits["MAX_ARRAY_BYTES"], limits["MAX_MODULE_BYTES"], limits["MAX_PARTS"],
        )
        self.packed_feeds = []
        self.rules.llvm = self.pack(llvm, LLVM_OPCODES)
        self.rules.dxil = self.pack([(dxil_slot(opcode), counter) for opcode, counter in dxil], 2 * DXIL_RANGE)
        self.rules.sm4 = self.pack(sm4, SM4_OPCODES)

    cdef Feeds pack(self, list feeds, int slots) except *:
        for slot, counter in feeds:
            if not (0 <= slot < slots and 0 <= counter < COUNTERS):
                raise ValueError("an operation table has an opcode with no slot in its histogram")
        packed = b"".join([struct.pack("II", slot, counter) for slot, counter in feeds])
        self.packed_feeds.append(packed)
        return Feeds(<const Feed*>PyBytes_AsString(packed), len(feeds))


@cython.final
cdef class _View:
    """Holds an object's bytes in place while the GIL is released."""

    cdef Py_buffer buffer
    cdef uint8_t* data
    cdef int64_t size

    def __dealloc__(self):
        PyBuffer_Release(&self.buffer)


cdef _View view(object source, int flags=PyBUF_SIMPLE, int64_t least=0):
    cdef _View held = _View.__new__(_View)
    PyObject_GetBuffer(source, &held.buffer, flags)
    held.data, held.size = <uint8_t*>held.buffer.buf, held.buffer.len
    if held.size < least:
        raise ValueError(f"a buffer needs {least} bytes, has {held.size}")
    return held


cdef struct Input:
    const uint8_t* data
    uint64_t size
    Fault fault


@cython.final
cdef class _Job:
    """A decoder for one call, so that threads share nothing, and the inputs that it is to count."""

    cdef Decoder decoder
    cdef Input* inputs
    cdef size_t count

    def __cinit__(self, Setup setup not None, size_t count):
        self.decoder.limits, self.count = setup.limits, count
        self.inputs = <Input*>calloc(count + 1, sizeof(Input))
        if self.inputs == NULL:
            raise MemoryError

    def __dealloc__(self):
        release(&self.decoder)
        free(self.inputs)

    cdef dict run(self, Setup setup, object rows, bint by_function):
        cdef _View out = view(rows, PyBUF_WRITABLE, self.count * sizeof(TallyRow))
        cdef Input* inputs = self.inputs
        cdef TallyRow* row = <TallyRow*>out.data
        cdef size_t i
        with nogil:
            for i in range(self.count):
                if not count_input(&self.decoder, &setup.rules, inputs[i].data, inputs[i].size, row + i, by_function):
                    inputs[i].fault = self.decoder.fault
        return {i: describe(&inputs[i].fault) for i in range(self.count) if inputs[i].fault.reason != NULL}


cdef tuple describe(const Fault* fault):
    reason = fault.reason.decode("ascii").format(fault.first, fault.second)
    part = fault.part[:4].decode("ascii", "backslashreplace") if fault.part[0] else None
    return reason, part, fault.offset, fault.past_limit


cdef bytes export(const Vector* vector, size_t row_size, size_t stride=0):
    """A table's rows, or with a `stride` the start of each."""
    if not stride:
        return PyBytes_FromStringAndSize(<char*>vector.items, vector.count * row_size)
    cdef bytes rows = PyBytes_FromStringAndSize(NULL, vector.count * row_size)
    cdef char* out = PyBytes_AsString(rows)
    cdef size_t i
    for i in range(vector.count):
        memcpy(out + i * row_size, <char*>vector.items + i * stride, row_size)
    return rows


cdef dict occurring(const uint32_t* histogram, uint32_t slots, uint32_t first_opcode=0):
    cdef uint32_t slot
    return {first_opcode + slot: histogram[slot] for slot in range(slots) if histogram[slot]}


def tally(Setup setup not None, buffers, rows):
    cdef list views = [view(buffer) for buffer in buffers]
    cdef _Job job = _Job(setup, len(views))
    cdef _View held
    cdef size_t i
    for i, held in enumerate(views):
        job.inputs[i].data, job.inputs[i].size = held.data, held.size
    return job.run(setup, rows, False)


def tally_spans(Setup setup not None, arena, starts, sizes, rows):
    cdef _View whole = view(arena), all_starts = view(starts), all_sizes = view(sizes, PyBUF_SIMPLE, all_starts.size)
    cdef _Job job = _Job(setup, all_starts.size // 8)
    cdef int64_t start, size
    cdef size_t i
    for i in range(job.count):
        start, size = (<int64_t*>all_starts.data)[i], max((<int64_t*>all_sizes.data)[i], 0)
        if not (0 <= start <= whole.size and size <= whole.size - start):
            raise ValueError(f"span {i} is outside the arena")
        job.inputs[i].data, job.inputs[i].size = whole.data + start, size
    return job.run(setup, rows, False)


def profile(Setup setup not None, data, row):
    cdef _View held = view(data)
    cdef _Job job = _Job(setup, 1)
    cdef const Decoder* d = &job.decoder
    cdef size_t i
    job.inputs[0].data, job.inputs[0].size = held.data, held.size
    fault = job.run(setup, row, True).get(0)
    dxil = occurring(d.dxil, DXIL_RANGE) | occurring(d.dxil + DXIL_RANGE, DXIL_RANGE, 0x80000000U)
    for i in range(d.other_dxil.count):
        opcode = index_at(&d.other_dxil, i)
        dxil[opcode] = dxil.get(opcode, 0) + 1
    histograms = {"llvm": occurring(d.llvm, LLVM_OPCODES), "dxil": dxil, "sm4": occurring(d.sm4, SM4_OPCODES)}
    return fault, histograms, export(&d.functions, sizeof(FunctionRow))


def decode(Setup setup not None, bitcode, bint bodies):
    cdef _View held = view(bitcode)
    cdef _Job job = _Job(setup, 0)
    cdef Decoder* d = &job.decoder
    cdef size_t i
    d.building = True
    with nogil:
        read_module(d, held.data, held.size)
        for i in range(d.body_blocks.count if bodies else 0):
            if not failed(d):
                read_body(d, <int32_t>i)
        for i in range(d.types.count):
            lay_out(d, <uint32_t>i, 0)
    if failed(d):
        return describe(&d.fault), (), (0, 0, 0)
    tables = (
        export(&d.tables.words, 8), export(&d.tables.records, sizeof(RecordRow)),
        export(&d.types, sizeof(TypeRow), sizeof(Type)), export(&d.members, 4),
        export(&d.tables.values, sizeof(ValueRow)), export(&d.tables.metadata, 4),
        export(&d.tables.bodies, sizeof(BodyRow)), export(&d.tables.instructions, sizeof(InstructionRow)),
        export(&d.tables.operands, 4),
    )
    return None, tables, (d.listed_types, d.module_values, d.module_metadata)


def unpack_metadata(tables, rows, other, int64_t most_depth, int64_t most_items):
    cdef _View words = view(tables.words), records = view(tables.records)
    cdef _View metadata = view(tables.metadata), values = view(tables.values)
    cdef Unpacking unpacking = Unpacking(
        <uint64_t*>words.data, <RecordRow*>records.data, <int32_t*>metadata.data, <ValueRow*>values.data,
        tables.module_metadata, tables.module_values, most_depth, most_items,
    )
    cdef dict strings = {}
    if not all([0 <= row < metadata.size // 4 for row in rows]):
        raise ValueError("a row is outside the metadata table")
    return tuple([unpack_item(&unpacking, row, strings, other) for row in rows])


def read_files(paths, arena, int32_t largest, starts, sizes):
    cdef int64_t count = len(paths), done = 0, used = 0, size
    cdef _View into = view(arena, PyBUF_WRITABLE, largest)
    cdef _View all_starts = view(starts, PyBUF_WRITABLE, 8 * count), all_sizes = view(sizes, PyBUF_WRITABLE, 8 * count)
    joined = "\0".join(paths) + "\0"
    if largest <= 0 or joined.count("\0") > max(count, 1):
        raise ValueError("a path holds a null character, or the largest size is not positive")
    cdef _View names = view(joined.encode("utf-16-le", "surrogatepass") if WIDE_PATHS else os.fsencode(joined))
    cdef const uint8_t* name = names.data
    with nogil:
        while done < count and into.size - used >= largest:
            size = read_start(<const char*>name, into.data + used, largest)
            (<int64_t*>all_starts.data)[done] = used
            (<int64_t*>all_sizes.data)[done] = size if size < largest else NONE
            used += size if 0 <= size < largest else 0
            done += 1
            while name[0] or name[WIDE_PATHS]:
                name += 1 + WIDE_PATHS
            name += 1 + WIDE_PATHS
    return done


cdef int64_t search(const uint8_t* data, int64_t start, int64_t end) noexcept:
    # In a pack the next container is near, and releasing the GIL would mean queueing for it again.
    cdef int64_t near = min(start + (64 << 10), end), found = find_container_magic(data, start, near)
    if found < 0 and near < end:
        with nogil:
            found = find_container_magic(data, near - 3, end)
    return found


def find_magic(data, int64_t start, int64_t end):
    cdef _View held = view(data)
    end = max(min(end, held.size), 0)
    return search(held.data, min(max(start, 0), end), end)


def find_containers(Setup setup not None, data, int64_t start):
    cdef _View held = view(data)
    cdef int64_t at = search(held.data, min(max(start, 0), held.size), held.size), following
    cdef _Job job = _Job(setup, 0)
    cdef TallyRow row
    cdef Span span
    cdef list found = []
    while at >= 0:
        span, row.debug_bytes, row.reflection_bytes = Span(0, held.size - at), 0, 0
        if not open_container(&job.decoder, held.data + at, &span, &row) or word_at(held.data + at + 20) != 1:
            break
        following = search(held.data, at + 4, held.size)
        if 0 <= following < at + row.size:
            break
        found.append((at, at + row.size))
        at = following
    return found


def md5_blocks(blocks):
    cdef _View held = view(blocks)
    cdef uint32_t state[4]
    with nogil:
        md5_state(state, held.data, held.size // 64)
    return (<char*>state)[:16]


def fnv1_64(data, uint64_t seed):
    cdef _View held = view(data)
    with nogil:
        seed = fnv1(held.data, held.size, seed)
    return seed
