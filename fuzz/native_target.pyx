"""libFuzzer's entry to the native code. It runs with no Python, and reads its rules from the file $DXILKIT_RULES.

An input is a container, bitcode, `TOKS` and tokens, or `RECS` and a record script (see record_script.pxd). It is given
every wish. If it is sound, it is also counted, and decoded without shortcuts. Beyond what the sanitizers find, the
target aborts if those disagree or if a row holds a bad index.
"""

from libc.stdio cimport FILE, fclose, fopen, fread
from libc.stdlib cimport abort, calloc, free, getenv

from dxilkit._native.analyse cimport COUNTING, DECODING, FaultRow, Step, analyse_input, complete
from dxilkit._native.base.bytewise cimport find_container_magic
from dxilkit._native.container cimport has_any_part
from dxilkit._native.cost.facts cimport loop_at
from dxilkit._native.passes.access cimport use_at
from dxilkit._native.passes.analysis cimport *
from dxilkit._native.passes.signatures cimport element_at
from record_script cimport SCRIPT_EXPANSION, encode_script

cdef enum:
    LONGEST_SCRIPT = 8192

cdef Rules rules
cdef uint8_t script_bitcode[(LONGEST_SCRIPT + 16) * SCRIPT_EXPANSION]  # zeros between inputs


cdef void require(bint holds) noexcept nogil:
    if not holds:
        abort()


cdef void require_row(int64_t row, size_t count, int64_t least) noexcept nogil:
    require(least <= row < <int64_t>count)


cdef Analysis* analysed(const uint8_t* data, size_t size, Wanted wanted) noexcept nogil:
    """Fresh memory for each input lets the sanitizer see more."""
    cdef Analysis* a = <Analysis*>calloc(1, sizeof(Analysis))
    a.rules, a.wanted = &rules, wanted
    complete(&a.wanted)
    analyse_input(a, data, size)
    return a


cdef void discard(Analysis* a) noexcept nogil:
    release(&a.decoder)
    free(a)


cdef bint has_fault(const Analysis* a, Step step) noexcept nogil:
    cdef size_t i
    for i in range(a.faults.count):
        if (<FaultRow*>a.faults.items)[i].step == step:
            return True
    return False


cdef bint is_dxil(const Analysis* a) noexcept nogil:
    return (<ShaderRow*>a.shaders.items).format == FORMAT_DXIL


cdef bint is_decoded(const Analysis* a) noexcept nogil:
    """Tokens become rows last of all, so any fault leaves those unfinished."""
    if not a.shaders.count or has_fault(a, COUNTING) or has_fault(a, DECODING):
        return False
    return is_dxil(a) or not a.faults.count


cdef void require_same(const Vector* one, const Vector* other, size_t row_size, size_t used) noexcept nogil:
    """The first `used` bytes of each row: the rest is padding."""
    cdef size_t i
    require(one.count == other.count)
    for i in range(one.count):
        require(not memcmp(<char*>one.items + i * row_size, <char*>other.items + i * row_size, used))


cdef void check_module(const Analysis* a) noexcept nogil:
    cdef const Tables* tables = &a.decoder.tables
    cdef const InstructionRow* row
    cdef size_t i
    for i in range(tables.values.count):
        require_row(value_of(a, i).type, a.decoder.types.count, 0)
        require_row(value_of(a, i).name, tables.records.count, NONE)
    cdef int64_t least_operand = -<int64_t>tables.metadata.count if is_dxil(a) else NONE
    for i in range(tables.operands.count):
        require_row((<int32_t*>tables.operands.items)[i], tables.values.count, least_operand)
    for i in range(tables.instructions.count):
        row = instruction(a, i)
        require_row(row.type, a.decoder.types.count, NONE)
        require_row(row.value, tables.values.count, NONE)
        require_row(row.location, tables.records.count, NONE)
        require_row(row.first_operand + row.operand_count, tables.operands.count + 1, 0)
        require_row(row.first_literal + row.literal_count, tables.words.count + 1, 0)
        require(row.value == NONE or value_of(a, row.value).source == <int32_t>i)


cdef void check_passes(const Analysis* a) noexcept nogil:
    cdef const Tables* tables = &a.decoder.tables
    cdef size_t i
    for i in range(a.resources.count):
        require_row(resource_of(a, i).name, tables.records.count, NONE)
        require_row(resource_of(a, i).symbol, tables.values.count, NONE)
        require_row(resource_of(a, i).type, a.decoder.types.count, NONE)
    for i in range(a.elements.count if a.entries.count and is_dxil(a) else 0):
        require_row(element_at(a, i).name, tables.records.count, 0)
        require_row(element_at(a, i).first_index + element_at(a, i).index_count, a.semantic_indices.count + 1, 0)
    for i in range(a.uses.count):
        require_row(use_at(a, i).resource, a.resources.count, NONE)
        require_row(use_at(a, i).field_use, a.uses.count, NONE)
        require_row(use_at(a, i).access, 16, 0)
    for i in range(a.pairs.count):
        require_row((<PairRow*>a.pairs.items)[i].sampler, a.uses.count, 0)
    for i in range(a.spans.count):
        require_row((<SpanRow*>a.spans.items)[i].use, a.uses.count, 0)
        require_row((<SpanRow*>a.spans.items)[i].start, (<SpanRow*>a.spans.items)[i].end, 0)
    for i in range(a.accesses.count):
        require_row((<AccessRow*>a.accesses.items)[i].element, a.elements.count, NONE)


cdef void check_cost(const Analysis* a) noexcept nogil:
    cdef const CostRow* row = a.cost.row
    cdef size_t instructions = a.decoder.tables.instructions.count, loops = a.cost.loops.count, i
    require((row.reason == ESTIMATED) == (min(row.est_insts, row.est_cycles, row.est_live, row.est_vgprs) >= 0))
    require(row.est_live <= row.est_vgprs and row.loop_count in (NONE, <int64_t>loops))
    require_row(row.culprit, instructions, NONE)
    require_row(row.peak, instructions, NONE)
    require_row(row.peak_loop, loops, NONE)
    for i in range(0 if row.loop_count == NONE else loops):
        require_row(loop_at(a, i).parent, i, NONE)
        require_row(loop_at(a, i).branch, instructions, 0)
        require_row(i + loop_at(a, i).size, loops + 1, 1)
    for i in range(a.cost.charges.count):
        require_row((<ChargeRow*>a.cost.charges.items)[i].instruction, instructions, NONE)
        require_row((<ChargeRow*>a.cost.charges.items)[i].loop, loops, NONE)
        require(rules.prices[(<ChargeRow*>a.cost.charges.items)[i].price].is_priced)


cdef Wanted wishes(uint64_t chosen, bint as_tokens) noexcept nogil:
    """The wishes whose bits are set. They go by position, so that a new one is fuzzed with no change here."""
    cdef Wanted wanted
    cdef size_t i
    for i in range(sizeof(Wanted) // sizeof(bint)):
        (<bint*>&wanted)[i] = chosen >> i & 1
    wanted.as_tokens = as_tokens
    return wanted


cdef uint64_t chance_from(const uint8_t* data, size_t size) noexcept nogil:
    """Bits that look random, but are the same when a finding is run again."""
    cdef uint64_t state = size, word
    cdef size_t i
    for i in range(size // 8):
        memcpy(&word, data + 8 * i, 8)
        state = (state ^ state >> 32 ^ word) * 0x9e3779b97f4a7c15ULL
    return state ^ state >> 32


cdef void compare_ways(const Analysis* whole, const uint8_t* data, size_t size) noexcept nogil:
    cdef const Tables* tables = &whole.decoder.tables
    cdef Wanted wanted = wishes(0, whole.wanted.as_tokens)
    wanted.counters = True
    cdef Analysis* counted = analysed(data, size, wanted)
    cdef Analysis* slow
    require(not has_fault(counted, COUNTING))
    require_same(&counted.shaders, &whole.shaders, sizeof(ShaderRow), 8 * COUNTERS)
    if is_dxil(whole):
        wanted.tables = wanted.no_shortcuts = True
        slow = analysed(data, size, wanted)
        if is_decoded(slow):
            require(not memcmp(counted.decoder.dxil, slow.decoder.dxil, sizeof(slow.decoder.dxil)))
            require(not memcmp(counted.decoder.llvm, slow.decoder.llvm, sizeof(slow.decoder.llvm)))
            require_same(&slow.decoder.tables.instructions, &tables.instructions, sizeof(InstructionRow), 48)
            require_same(&slow.decoder.tables.values, &tables.values, sizeof(ValueRow), 28)
            require_same(&slow.decoder.tables.operands, &tables.operands, 4, 4)
            require_same(&slow.decoder.tables.words, &tables.words, 8, 8)
        discard(slow)
    discard(counted)


cdef void run(const uint8_t* data, size_t size, bint as_tokens) noexcept nogil:
    cdef uint64_t chance = chance_from(data, size)
    cdef Wanted wanted = wishes(<uint64_t>NONE, as_tokens)
    wanted.as_bitcode = wanted.no_shortcuts = False
    wanted.hashes = wanted.digest_status = chance >> 60 == 0  # they are slow, and branch on little but the size
    cdef Analysis* whole = analysed(data, size, wanted)
    # `interface` reads a container's other modules over the program's rows.
    if is_decoded(whole) and not (is_dxil(whole) and not memcmp(data, b"DXBC", 4) and has_any_part(data, "STATILDB")):
        check_module(whole)
        check_passes(whole)
        check_cost(whole)
        compare_ways(whole, data, size)
    discard(whole)
    if chance >> 60 == 1:  # a pass must not rely on one that was not asked for
        discard(analysed(data, size, wishes(chance & chance >> 30, as_tokens)))


cdef public int LLVMFuzzerInitialize(int* count, char*** arguments) noexcept nogil:
    cdef FILE* file = fopen(getenv("DXILKIT_RULES"), "rb")
    require(file != NULL and fread(&rules, sizeof(Rules), 1, file) == 1)
    return fclose(file)


cdef public int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) noexcept nogil:
    if 4 <= size <= LONGEST_SCRIPT and not memcmp(data, b"RECS", 4):
        size = encode_script(data + 4, size - 4, script_bitcode)
        run(script_bitcode, size, False)
        memset(script_bitcode, 0, size + 8)
    elif size >= 4 and not memcmp(data, b"TOKS", 4):
        run(data + 4, size - 4, True)
    else:
        run(data, size, False)
        find_container_magic(data, 1, min(size, <size_t>600))
    return 0
