# The module: everything outside its functions' bodies.

from dxilkit._native.base cimport *
from dxilkit._native.bitcode.bits cimport Bits, load_stream, read_fixed, word_at
from dxilkit._native.bitcode.codes cimport *
from dxilkit._native.bitcode.constants cimport read_constants
from dxilkit._native.bitcode.records cimport (
    END, RECORD, Entry, enter, next_entry, next_operand, read_block_header, read_block_info,
)
from dxilkit._native.bitcode.symbols cimport read_alias, read_function, read_symbols, read_variable
from dxilkit._native.bitcode.tables cimport keep_block, keep_record
from dxilkit._native.bitcode.types cimport forget_types, read_types


cdef inline bint is_bitcode(uint32_t magic) noexcept nogil:
    return magic == 0xdec04342U  # BC, 0xC0DE


cdef inline void forget_module(Decoder* d) noexcept nogil:
    """Memory is kept for the next module."""
    cdef int block
    for block in range(KNOWN_BLOCKS):
        d.shared_abbreviations[block].count = 0
    d.fields.count = d.local_abbreviations.count = d.values.count = d.definitions.count = d.body_blocks.count = 0
    d.has_info = d.relative = False
    d.total_values = d.data_layout[0] = 0
    d.body = NONE
    d.tables.words.count = d.tables.records.count = d.tables.values.count = d.tables.metadata.count = 0
    d.tables.bodies.count = d.tables.instructions.count = d.tables.operands.count = d.other_dxil.count = 0
    memset(d.llvm, 0, sizeof(d.llvm))
    memset(d.dxil, 0, sizeof(d.dxil))
    memset(d.counters, 0, sizeof(d.counters))
    forget_types(d)


cdef inline void read_data_layout(Decoder* d) noexcept nogil:
    cdef size_t i
    if d.operands.count >= LAYOUT_LENGTH:
        fail(d, "the data layout has {0:,} characters", d.operands.count, 0)
        return
    for i in range(d.operands.count):
        d.data_layout[i] = <char>(<uint64_t*>d.operands.items)[i]
    d.data_layout[d.operands.count] = 0


cdef inline void read_module_record(Decoder* d, int32_t record) noexcept nogil:
    cdef uint64_t version
    if d.code == MODULE_VERSION:
        version = next_operand(d)
        d.relative = version == 1
        if version > 1:
            fail(d, "the bitcode has version {0}: it is from a newer LLVM than DXIL's 3.7", version, 0)
    elif d.code == MODULE_DATA_LAYOUT:
        read_data_layout(d)
    elif MODULE_VARIABLE <= d.code <= MODULE_ALIAS and not d.listed_types:
        fail(d, "a global comes before the type table", 0, 0)
    elif d.code == MODULE_VARIABLE:
        read_variable(d, record)
    elif d.code == MODULE_FUNCTION:
        read_function(d, record)
    elif d.code == MODULE_ALIAS:
        read_alias(d, record)


cdef inline void read_module_block(Decoder* d) noexcept nogil:
    cdef Block* body
    if d.inner.id == BLOCK_INFO:
        read_block_info(d)
    elif d.inner.id == BLOCK_TYPES:
        read_types(d)
    elif d.inner.id == BLOCK_CONSTANTS:
        read_constants(d)
    elif d.inner.id == BLOCK_SYMBOLS:
        read_symbols(d)
    elif d.inner.id in (BLOCK_ATTRIBUTES, BLOCK_ATTRIBUTE_GROUPS, BLOCK_METADATA, BLOCK_USE_LISTS):
        keep_block(d)
    elif d.inner.id == BLOCK_FUNCTION:  # read later, since the names that mark DXIL's operations may follow it
        body = <Block*>append(d, &d.body_blocks, sizeof(Block))
        if body != NULL:
            body[0] = d.inner


cdef inline bint find_module(Decoder* d) noexcept nogil:
    cdef Bits bits
    if not is_bitcode(word_at(d.data)):
        return fail(d, "the bitcode does not start with BC C0 DE", 0, 0)
    d.position = 32
    while not failed(d):
        d.entry, bits = d.position, Bits(d.data, d.position, d.size)
        if read_fixed(&bits, 2) != ENTER_BLOCK:
            return fail(d, "the bitcode has no module", 0, 0)
        read_block_header(d, bits)
        if not failed(d) and d.inner.id == BLOCK_MODULE:
            return True
        if not failed(d) and d.inner.id == BLOCK_INFO:
            read_block_info(d)
    return False


cdef inline bint read_module(Decoder* d, const uint8_t* bitcode, uint64_t size) noexcept nogil:
    """Afterwards, `read_body` can be called for each of `d.body_blocks` in turn."""
    d.entry = 0
    forget_module(d)
    if not load_stream(d, bitcode, size) or not find_module(d):
        return False
    cdef Block block = enter(d, d.inner, 1 << MODULE_TRIPLE | 1 << MODULE_VARIABLE | 1 << MODULE_FUNCTION, 4)
    cdef Entry entry = next_entry(d, &block)
    while entry != END:
        if entry == RECORD:
            read_module_record(d, keep_record(d, &block))
        else:
            read_module_block(d)
        entry = next_entry(d, &block)
    if d.body_blocks.count != d.definitions.count:
        fail(d, "the module defines {0} functions and has {1} bodies", d.definitions.count, d.body_blocks.count)
    d.module_values, d.module_metadata = <uint32_t>d.values.count, <uint32_t>d.tables.metadata.count
    return not failed(d)
