# The operation tables in data/, as native code reads them. `Rules` holds no pointer, so its bytes can be copied.

from libc.stdint cimport uint32_t, uint64_t, uint8_t

from dxilkit._native.base.rows cimport MODIFY, NONE, QUERY, READ, WRITE
from dxilkit._native.base.state cimport DXIL_RANGE, Limits

cdef enum Handle:
    NO_HANDLE, BY_ID, BY_BINDING, FROM_HEAP, FROM_GLOBAL, ANNOTATE

cdef enum Footprint:
    ANY_BYTES, NO_BYTES, LOADS_ROW, LOADS_VALUE, LOADS_FIELDS, STORES_FIELDS, STORES_VECTOR, COMBINES, EXCHANGES

cdef enum Port:  # what an operation does with a signature
    NO_PORT, LOADS_INPUT, EVALUATES, LOADS_VERTEX, LOADS_CONTROL_POINT, LOADS_PATCH, STORES_OUTPUT, STORES_PATCH
    EMITS, CUTS, EMITS_THEN_CUTS, READS_SYSTEM_VALUE

cdef enum Unit:
    NO_UNIT, ARITHMETIC, TEXTURE, MEMORY, OTHER

cdef enum Variance:  # how it varies between lanes
    AS_OPERANDS, IN_VECTOR_UNIT, FOR_LANE, FOR_WAVE

cdef enum Effect:
    NO_EFFECT, READS, WRITES

cdef enum Fusion:  # what it can be in a machine instruction that does the work of two
    NO_FUSION, PRODUCT, SUM, BITWISE, EXTREME, MODIFIES, CLAMPS

cdef enum:
    FIRST_DXIL_PRICE = 128  # LLVM's opcodes come first, and then the rows of machine_ops.tsv

cdef struct Price:
    float insts, cycles
    uint8_t is_priced, unit, result, effect, fusion, commutes, is_ray_query

# Positions count a call's arguments, so 0, the opcode's, means none.
cdef struct Operation:
    uint64_t flags
    uint32_t usage, stages
    uint8_t is_known, is_gradient, is_barrier, is_translatable, is_minimum, model
    uint8_t handle, footprint, port, system_value
    uint8_t sampler, clamp, first_offset, offset_count, non_uniform, barrier_mode
    uint8_t resources[2]
    uint8_t accesses[2]

# The bit of each field of `Usage` that no single operation decides.
cdef struct UsageBits:
    uint32_t fp16, int16, min_fp16, min_int16, fp64, int64, atomics, atomics64, resource_heap, sampler_heap
    uint32_t non_uniform_indexing

# The same for the shader flags.
cdef struct FlagBits:
    uint64_t doubles, double_extensions, low_precision, native_low_precision, int64, group, groupshared_atomic64
    uint64_t typed_atomic64, heap_atomic64, resource_heap, sampler_heap, advanced_textures, tiled_resources
    uint64_t compare_gradient_or_bias, uav_load_formats, uavs, many_uavs, ordered_views, raw_buffers
    uint64_t uavs_may_not_alias, writable_msaa, barycentrics, shading_rate

cdef enum OperandRole:  # of an operand of shader model 4 or 5. A lower number is a mask of the lanes that are read
    RESULT = 16
    EACH_LANE, OFFSET, ADDRESS

cdef struct Meaning:  # of such an opcode
    uint8_t roles[8]
    uint8_t count, has_floats, has_doubles, evaluates
    uint8_t operation, opcode, predicate  # the DXIL operation or the LLVM instruction that it becomes, or 0

cdef struct Feed:  # this slot of a histogram adds to this counter
    uint32_t slot, counter

cdef struct Feeds:
    size_t count
    Feed items[1024]

cdef struct Rules:
    Limits limits
    UsageBits usage
    FlagBits flags
    uint32_t pixel_stages, group_stages  # masks, for rules that depend on the validator or on an argument
    char profiles[16][4]  # the prefix of each stage's target, or ""
    Feeds llvm, dxil, sm4
    Meaning meanings[256]
    Operation operations[1025]  # by histogram slot; the last stands for all that have none
    Price prices[1153]  # the same, from FIRST_DXIL_PRICE on


cdef inline int dxil_slot(uint32_t opcode) noexcept nogil:
    """An opcode's place in the histogram, or NONE."""
    if opcode & 0x7fffffffU >= DXIL_RANGE:
        return NONE
    return (opcode >> 31) * DXIL_RANGE + (opcode & 0x7fffffffU)


cdef inline void add_feeds(Feeds* feeds, int slot, int slots, counters) except *:
    for counter in counters:
        if not 0 <= slot < slots or feeds.count == 1024:
            raise ValueError("an operation table has an opcode with no slot in its histogram")
        feeds.items[feeds.count] = Feed(slot, counter)
        feeds.count += 1


cdef inline uint64_t mask_of(names, dict bits) except? 0:
    cdef uint64_t mask = 0
    for name in names:
        mask |= <uint64_t>bits[name]
    return mask


cdef inline void read_operands(Operation* operation, row) except *:
    cdef dict positions = {name: position for position, name in enumerate(row.operands, 1)}
    cdef int count = 0
    for item in row.access:
        name, access = item.split(":")
        if access == "sampler":
            operation.sampler = positions[name]
        elif count == 2:
            raise ValueError(f"{row.name} has more than two resources")
        else:
            operation.resources[count] = positions[name]
            operation.accesses[count] = {"read": READ, "write": WRITE, "atomic": MODIFY, "query": QUERY}[access]
            count += 1
    if "fixed_offsets" in row.traits:
        operation.first_offset, operation.offset_count = positions["offset0"], 3
    operation.clamp = 0 if "feedback" in row.traits else positions.get("clamp", 0)
    operation.non_uniform, operation.barrier_mode = positions.get("nonUniformIndex", 0), positions.get("barrierMode", 0)


cdef inline void read_operations(Rules* rules, rows, dict usage, dict flags, dict stages, list system_values) except *:
    """The dictionaries give each name's bits."""
    cdef dict handles = {
        "": NO_HANDLE, "by_id": BY_ID, "by_binding": BY_BINDING, "from_heap": FROM_HEAP, "from_global": FROM_GLOBAL,
        "annotate": ANNOTATE,
    }
    cdef dict footprints = {
        "": ANY_BYTES, "counter": NO_BYTES, "row": LOADS_ROW, "value": LOADS_VALUE, "load": LOADS_FIELDS,
        "store": STORES_FIELDS, "vector_store": STORES_VECTOR, "atomic": COMBINES, "exchange": EXCHANGES,
    }
    cdef dict ports = {
        "": NO_PORT, "input": LOADS_INPUT, "evaluated": EVALUATES, "per_vertex": LOADS_VERTEX,
        "control_point": LOADS_CONTROL_POINT, "patch_load": LOADS_PATCH, "output": STORES_OUTPUT,
        "patch_store": STORES_PATCH, "emit": EMITS, "cut": CUTS, "emit_then_cut": EMITS_THEN_CUTS,
    }
    cdef Operation* operation
    for row in rows:
        if dxil_slot(row.opcode) == NONE or len(system_values) > 32:
            raise ValueError(f"there is no room for {row.name}")
        operation, traits = &rules.operations[dxil_slot(row.opcode)], row.traits
        operation.is_known, operation.is_translatable = "reserved" not in traits, "translatable" in traits
        operation.is_gradient, operation.is_barrier = "gradient" in traits, "barrier" in traits
        operation.is_minimum = "minimum" in traits
        operation.flags, operation.usage = mask_of(row.feature, flags), mask_of(row.usage, usage)
        operation.stages = mask_of(row.stages, stages)
        operation.model = 16 * int(row.model[0]) + int(row.model[2:])
        operation.handle, operation.footprint = handles[row.handle], footprints[row.footprint]
        if row.signature in system_values:
            operation.port, operation.system_value = READS_SYSTEM_VALUE, system_values.index(row.signature)
        else:
            operation.port = ports[row.signature]
        if row.access or row.handle or operation.is_barrier:
            read_operands(operation, row)


cdef inline void read_prices(Rules* rules, dict rows) except *:
    """What the tables lack, or give no unit, has no price and may do anything."""
    cdef dict effects = {"": NO_EFFECT, "none": NO_EFFECT, "read": READS, "any": WRITES}
    cdef dict results = {"": AS_OPERANDS, "vector": IN_VECTOR_UNIT, "lane": FOR_LANE, "wave": FOR_WAVE}
    cdef dict units = {"none": NO_UNIT, "arithmetic": ARITHMETIC, "texture": TEXTURE, "memory": MEMORY, "other": OTHER}
    cdef dict fusions = {
        "product": PRODUCT, "sum": SUM, "bitwise": BITWISE, "extreme": EXTREME, "modifier": MODIFIES, "clamp": CLAMPS,
    }
    cdef Price* price
    cdef int slot
    for slot in range(FIRST_DXIL_PRICE + 2 * DXIL_RANGE + 1):
        price, row = &rules.prices[slot], rows.get(slot)
        if row is None or not row.unit:
            price.result, price.effect = FOR_LANE, WRITES
            continue
        price.is_priced, price.insts, price.cycles = True, float(row.insts or 0), float(row.cycles or 0)
        price.unit, price.result = units[row.unit], results[row.result]
        price.effect = NO_EFFECT if "stable" in row.traits or row.handle else effects[row.memory]
        price.commutes, price.is_ray_query = "commutes" in row.traits, "ray_query" in row.traits
        for trait in row.traits:
            price.fusion = fusions.get(trait, price.fusion)


cdef inline void read_meanings(Rules* rules, dict tables) except *:
    cdef dict llvm = {row.name: row.opcode for row in tables["llvm"]}
    cdef dict dxil = {row.name: row.opcode for row in tables["dxil"]}
    cdef dict predicates = {"eq": 32, "ne": 33, "uge": 35, "ult": 36, "sge": 39, "slt": 40}
    cdef dict roles = {
        "x": 1, "xy": 3, "xyz": 7, "all": 15, "out": RESULT, "each": EACH_LANE, "offset": OFFSET, "address": ADDRESS,
    }
    cdef Meaning* meaning
    for row in tables["sm4"]:
        if row.opcode >= 256 or len(row.operands) > 8:
            raise ValueError(f"there is no room for {row.name}")
        meaning = &rules.meanings[row.opcode]
        meaning.count, meaning.has_floats = len(row.operands), row.literals == "float"
        meaning.has_doubles, meaning.evaluates = "double" in row.traits, "evaluates" in row.traits
        meaning.operation, meaning.predicate = dxil.get(row.family, 0), predicates.get(row.family, 0)
        meaning.opcode = llvm.get("icmp" if meaning.predicate else "call" if row.family == "UMin" else row.family, 0)
        for position, role in enumerate(row.operands):
            meaning.roles[position] = roles[role]
