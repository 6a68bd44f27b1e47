# Facts about single values that later passes look up: whose they are, what is attached to them, and how they are read.

from dxilkit._native.passes.analysis cimport *

cdef enum:  # in `Note.attachments`
    MARKED_PRECISE = 1
    MARKED_NON_UNIFORM = 2


cdef inline void note_attachments(Analysis* a) noexcept nogil:
    """A kind is [number, characters...], and an instruction's attachments are [instruction, (kind, node)...]."""
    cdef uint64_t precise = <uint64_t>NONE, non_uniform = <uint64_t>NONE
    cdef const RecordRow* record
    cdef const uint64_t* words
    cdef int32_t row, value, i
    for row in range(<int32_t>a.decoder.tables.records.count):
        record = record_of(a, row)
        words = words_at(a, record.start)
        if record.block == BLOCK_METADATA and record.code == METADATA_KIND:
            precise = words[0] if spells(a, row, 1, "dx.precise") else precise
            non_uniform = words[0] if spells(a, row, 1, "dx.nonuniform") else non_uniform
        elif record.block == BLOCK_ATTACHMENTS and record.code == METADATA_ATTACHMENT and record.count % 2:
            if words[0] >= <uint64_t>body_of(a, record.body).instruction_count:
                fail(&a.decoder, "metadata is attached to missing instruction {0}", words[0], 0)
                return
            value = instruction(a, body_of(a, record.body).first_instruction + words[0]).value
            for i in range(0 if value == NONE else record.count // 2):
                note_of(a, value).attachments |= MARKED_PRECISE * (words[2 * i + 1] == precise)
                note_of(a, value).attachments |= MARKED_NON_UNIFORM * (words[2 * i + 1] == non_uniform)


cdef inline bint take_notes(Analysis* a) noexcept nogil:
    cdef const BodyRow* body
    cdef int32_t number, value
    if zeroed(&a.decoder, &a.notes, a.decoder.tables.values.count, sizeof(Note)) == NULL:
        return False
    for number in range(<int32_t>a.decoder.tables.bodies.count):
        body = body_of(a, number)
        note_of(a, body.value).body, value = number + 1, body.first_value
        while value < body.first_value + body.value_count and value_of(a, value).kind == ARGUMENT:
            note_of(a, value).body = number + 1
            value += 1
    note_attachments(a)
    return not failed(&a.decoder)


cdef inline int32_t body_defining(const Analysis* a, int32_t function) noexcept nogil:
    """A function's body. NONE for a declaration, and for anything but a function."""
    return note_of(a, function).body - 1 if function >= 0 and value_of(a, function).kind == FUNCTION else NONE


cdef inline int32_t callee_of(Analysis* a, const InstructionRow* call) noexcept nogil:
    return base_of(a, operand(a, call, call.operand_count - 1))


cdef inline void note_extractions(Analysis* a) noexcept nogil:
    """An aggregate that is passed on whole may be read anywhere."""
    cdef const InstructionRow* row
    cdef int32_t value, i
    cdef uint8_t members
    cdef size_t number
    for number in range(a.decoder.tables.instructions.count):
        row, members = instruction(a, number), 0xff
        if row.opcode == OP_EXTRACT_VALUE and row.literal_count:
            members = 1 << min(words_at(a, row.first_literal)[0], <uint64_t>7)
        for i in range(row.operand_count):
            value = operand(a, row, i)
            if value != NONE:
                note_of(a, value).extracted |= members
