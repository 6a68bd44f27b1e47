"""The Python face of the native code in _native/. `_core.pyi` gives its types."""

cimport cython
cimport dxilkit._native.printer.bodies as printed_bodies
cimport dxilkit._native.printer.exported as printed_exported
cimport dxilkit._native.printer.metadata as printed_metadata
cimport dxilkit._native.printer.structs as printed_structs
cimport dxilkit._native.printer.types as printed_types
cimport dxilkit._native.printer.values as printed_values
cimport dxilkit._native.sm4.listing as printed_tokens
cimport dxilkit._native.writer as writer
from cpython.buffer cimport PyBUF_SIMPLE, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytes cimport PyBytes_AsString, PyBytes_FromStringAndSize

from dxilkit._native.analyse cimport FaultRow, analyse_input, complete
from dxilkit._native.base.bytewise cimport find_container_magic, has_any_word
from dxilkit._native.bitcode.bits cimport word_at
from dxilkit._native.bitcode.packing cimport LONGEST_FIELD, put_field
from dxilkit._native.bitcode.types cimport type_at
from dxilkit._native.container cimport Span, open_container
from dxilkit._native.passes.analysis cimport *
from dxilkit._native.passes.control_flow cimport Graph, Visit, find_dominators, make_graph, reverse
from dxilkit._native.passes.hashes cimport DIGEST_END, container_digest

import os
from array import array

import numpy as np

cdef enum:
    RETAINED_BYTES = 1 << 24  # memory is reused between inputs, but one giant must not use up the others' allowance

ctypedef fused Row:
    int32_t
    uint32_t
    uint64_t
    ShaderRow
    OpcodeRow
    HashRow
    ConstantRow
    InterfaceRow
    CostRow
    RecordRow
    TypeRow
    ValueRow
    BodyRow
    InstructionRow
    ModuleRow
    ResourceRow
    EntryRow
    ElementRow
    DeclarationRow
    FunctionRow
    MentionRow
    HandleRow
    ScopeRow
    UseRow
    PairRow
    SpanRow
    ComponentRow
    AccessRow
    LoopRow
    ChargeRow

cdef dict dtypes = {}

select_records = printed_exported.select_records
unpack_metadata = printed_metadata.unpack_metadata
spell_types = printed_types.spell_types
metadata_items = printed_metadata.metadata_items
used_structs = printed_structs.used_structs
name_locals = printed_values.name_locals
name_plain_constants = printed_values.name_plain_constants
list_functions = printed_values.list_functions
body_text = printed_bodies.body_text
token_lines = printed_tokens.token_lines


@cython.final
cdef class Setup:
    cdef Rules rules
    cdef list idle  # workspaces that no thread is using
    cdef readonly dict priced

    def __cinit__(self, limits, tables, counters, dict usage, dict flags, stages, profiles, list system_values):
        cdef Rules* rules = &self.rules
        cdef dict stage_bits = {name: 1 << number for number, name in enumerate(stages)}
        self.idle = []
        rules.limits, rules.usage, rules.flags = limits, usage, flags
        rules.pixel_stages = mask_of(("library", "pixel"), stage_bits)
        rules.group_stages = mask_of(("library", "compute", "mesh", "amplification", "node"), stage_bits)
        for prefix, stage in profiles.items():
            memcpy(rules.profiles[stages.index(stage) & 15], PyBytes_AsString(prefix.encode().ljust(3, b"\0")), 3)
        read_operations(rules, tables["dxil"], usage, flags, stage_bits, system_values)
        self.priced = {row.opcode: row for row in (*tables["llvm"], *tables["machine"])}
        self.priced |= {FIRST_DXIL_PRICE + dxil_slot(row.opcode): row for row in tables["dxil"]}
        read_prices(rules, self.priced)
        read_meanings(rules, tables)
        for row in tables["llvm"]:
            add_feeds(&rules.llvm, row.opcode, LLVM_OPCODES, map(counters.index, row.counters))
        for row in tables["dxil"]:
            add_feeds(&rules.dxil, dxil_slot(row.opcode), 2 * DXIL_RANGE, map(counters.index, row.counters))
        for row in tables["sm4"]:
            add_feeds(&rules.sm4, row.opcode, SM4_OPCODES, map(counters.index, row.counters))

    def __bytes__(self):
        return (<char*>&self.rules)[:sizeof(Rules)]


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


cdef object dtype_of(object probe):
    """The numpy type of a row whose every byte was 0x80, which shows each field's width and sign."""
    if isinstance(probe, dict):
        return np.dtype([(name, dtype_of(field)) for name, field in probe.items()], align=True)
    if isinstance(probe, float):
        return np.dtype(np.float64)
    if isinstance(probe, list):
        return np.dtype((dtype_of(probe[0]), len(probe)))
    return np.dtype(f"<{'i' if probe < 0 else 'u'}{(probe.bit_length() + 7) // 8}")


cdef object export(const Row* rows, size_t count):
    cdef Row probe
    name = cython.typeof(probe)
    if name not in dtypes:
        memset(&probe, 0x80, sizeof(Row))
        dtypes[name] = dtype_of(probe)
    return np.frombuffer(PyBytes_FromStringAndSize(<char*>rows, count * sizeof(Row)), dtypes[name], count)


cdef dict module_tables(Decoder* d):
    cdef const Tables* tables = &d.tables
    cdef size_t i
    for i in range(d.types.count):  # the decoder is done with the rest of each type
        memmove(<TypeRow*>d.types.items + i, type_at(d, <uint32_t>i), sizeof(TypeRow))
    return {
        "words": export(<uint64_t*>tables.words.items, tables.words.count),
        "records": export(<RecordRow*>tables.records.items, tables.records.count),
        "types": export(<TypeRow*>d.types.items, d.types.count),
        "members": export(<int32_t*>d.members.items, d.members.count),
        "values": export(<ValueRow*>tables.values.items, tables.values.count),
        "metadata": export(<int32_t*>tables.metadata.items, tables.metadata.count),
        "bodies": export(<BodyRow*>tables.bodies.items, tables.bodies.count),
        "instructions": export(<InstructionRow*>tables.instructions.items, tables.instructions.count),
        "operands": export(<int32_t*>tables.operands.items, tables.operands.count),
    }


cdef dict input_tables(Analysis* a):
    cdef dict tables = module_tables(&a.decoder) if a.wanted.tables else {}
    if a.wanted.declarations or a.wanted.tables:
        tables["module"] = export(&a.module, 1)
    if a.wanted.declarations:
        tables["resources"] = export(<ResourceRow*>a.resources.items, a.resources.count)
        tables["entries"] = export(<EntryRow*>a.entries.items, a.entries.count)
        tables["elements"] = export(<ElementRow*>a.elements.items, a.elements.count)
        tables["semantic_indices"] = export(<uint32_t*>a.semantic_indices.items, a.semantic_indices.count)
        tables["declarations"] = export(<DeclarationRow*>a.decoder.declarations.items, a.decoder.declarations.count)
    if a.wanted.functions or a.wanted.usage:
        tables["functions"] = export(<FunctionRow*>a.functions.items, a.functions.count)
    if a.wanted.usage:
        tables["mentions"] = export(<MentionRow*>a.mentions.items, a.mentions.count)
        tables["handles"] = export(<HandleRow*>a.handles.items, a.handles.count)
        tables["scopes"] = export(<ScopeRow*>a.scopes.items, a.scopes.count)
        tables["uses"] = export(<UseRow*>a.uses.items, a.uses.count)
        tables["pairs"] = export(<PairRow*>a.pairs.items, a.pairs.count)
        tables["spans"] = export(<SpanRow*>a.spans.items, a.spans.count)
        tables["components"] = export(<ComponentRow*>a.components.items, a.components.count)
        tables["accesses"] = export(<AccessRow*>a.accesses.items, a.accesses.count)
    if a.wanted.charges:
        tables["loops"] = export(<LoopRow*>a.cost.loops.items, a.cost.loops.count)
        tables["charges"] = export(<ChargeRow*>a.cost.charges.items, a.cost.charges.count)
    return tables


cdef dict batch_tables(Analysis* a):
    cdef dict tables = {"shaders": export(<ShaderRow*>a.shaders.items, a.shaders.count)}
    if a.wanted.opcodes:
        tables["opcodes"] = export(<OpcodeRow*>a.opcodes.items, a.opcodes.count)
    if a.wanted.hashes:
        tables["hashes"] = export(<HashRow*>a.hashes.items, a.hashes.count)
    if a.wanted.cost:
        tables["costs"] = export(<CostRow*>a.costs.items, a.costs.count)
    if a.wanted.constants:
        tables["constants"] = export(<ConstantRow*>a.constants.items, a.constants.count)
    if a.wanted.interface:
        tables["interfaces"] = export(<InterfaceRow*>a.interfaces.items, a.interfaces.count)
        names = PyBytes_FromStringAndSize(<char*>a.entry_names.items, a.entry_names.count)
        tables["entry_names"] = np.array(names.split(b"\0")[:a.interfaces.count], object)
    if a.wanted.registers:
        tables["registers"] = np.array((<char*>a.registers.items)[:a.registers.count].decode().splitlines(), object)
    return tables


cdef tuple describe(int32_t shader, int step, const Fault* fault):
    reason = fault.reason.decode("ascii").format(fault.first, fault.second)
    part = fault.part[:4].decode("ascii", "backslashreplace") if fault.part[0] else None
    name = ("counting", "decoding", "target", "validator", "resources", "entries", "cost", "constants", "code")[step]
    return shader, name, reason, part, fault.offset, fault.past_limit, fault.lacks_memory


cdef struct Input:
    const uint8_t* data
    uint64_t size


@cython.final
cdef class _Workspace:
    """One thread's memory, which serves one call after another."""

    cdef Analysis analysis

    def __dealloc__(self):
        release(&self.analysis.decoder)

    cdef tuple run(self, const Input* inputs, int32_t count):
        """Inputs are taken in runs, each until it has used much memory."""
        cdef Analysis* a = &self.analysis
        cdef list runs = [], faults = []
        cdef bint has_memory = True
        cdef FaultRow row
        a.shader = 0
        while a.shader < count or not runs:
            a.shaders.count = a.faults.count = a.opcodes.count = a.hashes.count = a.registers.count = a.costs.count = 0
            a.constants.count = a.interfaces.count = a.entry_names.count = 0
            with nogil:
                while a.shader < count and has_memory and a.decoder.allocated <= RETAINED_BYTES:
                    has_memory = analyse_input(a, inputs[a.shader].data, inputs[a.shader].size)
                    a.shader += 1
            if not has_memory:
                raise MemoryError
            runs.append(batch_tables(a) | (input_tables(a) if count == 1 else {}))
            for row in (<FaultRow*>a.faults.items)[:a.faults.count]:
                faults.append(describe(row.shader, row.step, &row.fault))
            if a.decoder.allocated > RETAINED_BYTES:
                release(&a.decoder)
        if len(runs) > 1:
            return {name: np.concatenate([run[name] for run in runs]) for name in runs[0]}, faults
        return runs[0], faults


def analyse(Setup setup not None, buffers, wanted):
    cdef list views = [view(buffer) for buffer in buffers]
    cdef _View held, listed = view(bytearray(len(views) * sizeof(Input)))
    cdef _Workspace workspace = setup.idle.pop() if setup.idle else _Workspace()
    cdef Analysis* a = &workspace.analysis
    cdef size_t i
    for i, held in enumerate(views):
        (<Input*>listed.data)[i] = Input(held.data, held.size)
    a.rules, a.wanted = &setup.rules, wanted
    complete(&a.wanted)
    found = workspace.run(<Input*>listed.data, <int32_t>len(views))
    setup.idle.append(workspace)
    return found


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


cdef class Words:
    cdef bytes packed

    def __cinit__(self, words):
        self.packed = b"".join([bytes([len(word)]) + word for word in words if word])

    def occur_in(self, data):
        cdef _View held = view(data)
        return has_any_word(held.data, held.size, <const uint8_t*>PyBytes_AsString(self.packed))


def find_containers(Setup setup not None, data, int64_t start):
    cdef _View held = view(data)
    cdef int64_t at = search(held.data, min(max(start, 0), held.size), held.size), following
    cdef Decoder decoder
    cdef ShaderRow row
    cdef Span span
    cdef list found = []
    decoder.limits, decoder.fault.reason = setup.rules.limits, NULL
    while at >= 0:
        span, row.debug_bytes, row.reflection_bytes = Span(0, held.size - at), 0, 0
        if not open_container(&decoder, held.data + at, &span, &row) or word_at(held.data + at + 20) != 1:
            break
        following = search(held.data, at + 4, held.size)
        if 0 <= following < at + row.size:
            break
        found.append((at, at + row.size))
        at = following
    return found


def control_flow(list successors, int32_t root, bint backwards):
    cdef int32_t size = len(successors), edges = sum(map(len, successors)), node, at
    cdef list targets = [target for listed in successors for target in listed]
    if not all([0 <= end < size for end in (root, *targets)]):
        raise ValueError("the root or an edge is outside the graph")
    cdef _View ends = view(array("i", [node for node in range(size) for _ in successors[node]] + targets))
    cdef _View cells = view(bytearray(8 * (<size_t>size + 1 + edges))), results = view(bytearray(8 * <size_t>size))
    cdef _View visits = view(bytearray(sizeof(Visit) * size))
    cdef Graph graph = make_graph(size, <int32_t*>ends.data, <int32_t*>ends.data + edges, edges, <int32_t*>cells.data)
    cdef Graph searched = reverse(graph) if backwards else graph
    cdef int32_t* dominators = <int32_t*>results.data
    cdef const int32_t* starts = graph.predecessors.starts
    find_dominators(&searched, root, dominators + size, <Visit*>visits.data, dominators)
    sources = [[graph.predecessors.nodes[at] for at in range(starts[node], starts[node + 1])] for node in range(size)]
    return sources, [dominators[node] for node in range(size)]


def instruction_records(list instructions, dict numbers, int64_t first_value, no_type, dict forms, locate):
    return writer.instruction_records(instructions, numbers, first_value, no_type, forms, locate)


def pack_bits(values, widths):
    cdef _View all_widths = view(widths), all_values = view(values, PyBUF_SIMPLE, 8 * all_widths.size)
    cdef _View out = view(bytearray(LONGEST_FIELD * all_widths.size + 4))
    cdef size_t i, bits = 0
    for i in range(<size_t>all_widths.size):
        bits = put_field(out.data, bits, (<uint64_t*>all_values.data)[i], all_widths.data[i])
    return out.data[:(bits + 31) // 32 * 4]


def compute_digest(container, bint for_debug=False):
    cdef _View held = view(container, PyBUF_SIMPLE, DIGEST_END)
    cdef uint32_t state[4]
    with nogil:
        container_digest(state, held.data, held.size, for_debug)
    return (<char*>state)[:16]
