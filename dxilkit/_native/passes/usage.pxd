# What each function's own instructions use: number types, features, and the module's globals.

from dxilkit._native.bitcode.symbols cimport GROUP_SHARED_SPACE
from dxilkit._native.bitcode.types cimport type_at
from dxilkit._native.passes.analysis cimport *
from dxilkit._native.passes.notes cimport MARKED_NON_UNIFORM

cdef enum:  # classes of type. A vector has its element's bit, moved up by VECTOR_SHIFT
    IS_HALF = 1
    IS_INT16 = 2
    IS_DOUBLE = 4
    IS_INT64 = 8
    VECTOR_SHIFT = 4
    IS_GROUP_SHARED = 0x100


cdef inline uint32_t scalar_class(const TypeRow* type) noexcept nogil:
    if type.kind == TYPE_INTEGER:
        return IS_INT16 if type.length == 16 else IS_INT64 if type.length == 64 else 0
    return IS_HALF if type.kind == TYPE_HALF else IS_DOUBLE if type.kind == TYPE_DOUBLE else 0


cdef inline bint classify_types(Analysis* a) noexcept nogil:
    cdef Decoder* d = &a.decoder
    cdef uint32_t* classes = <uint32_t*>zeroed(d, &a.type_classes, d.types.count, sizeof(uint32_t))
    cdef const TypeRow* type
    cdef uint32_t number
    for number in range(0 if classes == NULL else d.types.count):
        type = &type_at(d, number).row
        if type.kind == TYPE_VECTOR:
            classes[number] = scalar_class(&type_at(d, type.element).row) << VECTOR_SHIFT
        elif type.kind == TYPE_POINTER:
            classes[number] = IS_GROUP_SHARED * (type.length == GROUP_SHARED_SPACE)
        else:
            classes[number] = scalar_class(type)
    return classes != NULL


cdef inline uint32_t class_of(const Analysis* a, int32_t value) noexcept nogil:
    return 0 if value < 0 else index_at(&a.type_classes, value_of(a, value).type)


cdef inline void mention(Analysis* a, int32_t body, int32_t value) noexcept nogil:
    """Note the global that a value is or starts from, once for each body."""
    note_of(a, value).mentioned = body + 1
    cdef MentionRow row = MentionRow(body, base_of(a, value), NONE)
    if row.value != NONE and value_of(a, row.value).kind < CONSTANT:
        if row.value == value or note_of(a, row.value).mentioned != body + 1:
            note_of(a, row.value).mentioned = body + 1
            push(&a.decoder, &a.mentions, &row, sizeof(MentionRow))


cdef inline uint32_t operand_classes(Analysis* a, const InstructionRow* row) noexcept nogil:
    cdef const int32_t* operands = <int32_t*>a.decoder.tables.operands.items
    cdef uint32_t classes = 0
    cdef int32_t value, i
    for i in range(row.first_operand, row.first_operand + row.operand_count):
        value = operands[i]
        classes |= class_of(a, value)
        if value >= 0 and value_of(a, value).kind <= CONSTANT and not value_of(a, value).is_integer:
            if note_of(a, value).mentioned != row.body + 1:
                mention(a, row.body, value)
    return classes


cdef inline uint32_t call_usage(const Analysis* a, const InstructionRow* call) noexcept nogil:
    cdef const Operation* operation = operation_of(a, call)
    cdef const UsageBits* bits = &a.rules.usage
    cdef uint32_t usage = operation.usage
    if usage & bits.atomics and class_of(a, call.value) & (IS_INT64 | IS_DOUBLE):
        usage |= bits.atomics64
    if operation.handle == FROM_HEAP:
        usage |= bits.sampler_heap if constant(a, call, 2) > 0 else bits.resource_heap
    if operation.non_uniform and constant(a, call, operation.non_uniform) != 0:
        usage |= bits.non_uniform_indexing
    return usage


cdef inline uint32_t body_usage(Analysis* a, const BodyRow* body) noexcept nogil:
    cdef const UsageBits* bits = &a.rules.usage
    cdef const InstructionRow* row
    cdef uint32_t usage = 0, classes = 0, taken
    cdef bint has_library_handles = False, has_marked_address = False
    cdef int32_t i
    for i in range(body.first_instruction, body.first_instruction + body.instruction_count):
        row = instruction(a, i)
        taken = operand_classes(a, row)
        if row.operation != NONE:
            usage |= call_usage(a, row)
            has_library_handles |= operation_of(a, row).handle == FROM_GLOBAL
        elif row.opcode in (OP_GEP, OP_EXTRACT_ELEMENT, OP_INSERT_ELEMENT, OP_ALLOCA, OP_CALL):
            taken = 0  # their constants are positions and sizes, often i64, and any other operand is some result
            has_marked_address |= row.opcode == OP_GEP and note_of(a, row.value).attachments & MARKED_NON_UNIFORM != 0
        elif row.opcode in (OP_ATOMIC_RMW, OP_CMPXCHG):
            usage |= bits.atomics | (bits.atomics64 if class_of(a, operand(a, row, 1)) & (IS_INT64 | IS_DOUBLE) else 0)
        classes |= taken | (0 if row.type == NONE else index_at(&a.type_classes, row.type))
    if has_library_handles and has_marked_address:  # a library marks the indexing of the resource's global variable
        usage |= bits.non_uniform_indexing
    classes |= classes >> VECTOR_SHIFT
    cdef bint is_native = (a.module.flags & a.rules.flags.native_low_precision) != 0
    if classes & IS_HALF:
        usage |= bits.fp16 if is_native else bits.min_fp16
    if classes & IS_INT16:
        usage |= bits.int16 if is_native else bits.min_int16
    return usage | (bits.fp64 if classes & IS_DOUBLE else 0) | (bits.int64 if classes & IS_INT64 else 0)


cdef inline void find_usage(Analysis* a) noexcept nogil:
    cdef FunctionRow* function
    cdef int32_t body
    for body in range(<int32_t>a.functions.count if classify_types(a) else 0):
        function = function_of(a, body)
        function.first_mention = <int32_t>a.mentions.count
        function.usage = body_usage(a, body_of(a, body))
        function.mention_count = <int32_t>a.mentions.count - function.first_mention
