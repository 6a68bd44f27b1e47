# Structured control flow as blocks, and what each temporary register is known to hold.
#
# A register is known only inside the construct that wrote it, so nothing has to be merged where paths meet. At the
# start of a loop, each register that is known becomes a phi.
# Subroutines and a hull shader's phases are cases of one switch around the whole program.

from dxilkit._native.passes.analysis cimport *
from dxilkit._native.sm4.rows cimport *

cdef enum Construct:
    WHOLE_PROGRAM, CONDITION, LOOP, SWITCH

cdef struct Frame:
    Construct kind
    uint32_t opened  # the token at which its present branch or case starts
    int32_t loop, breakable  # the innermost such frames, this one too
    # Lists of branch targets that are not known yet, linked through `words`.
    int32_t exits, otherwise, continues
    int32_t header, first_phi, phi_count

cdef struct Slot:  # one component of a temporary register
    int32_t value, frame
    uint32_t written  # a token; 0 for never


cdef inline Frame* frame_at(const Builder* b, int32_t depth) noexcept nogil:
    return <Frame*>b.a.frames.items + depth


cdef inline Frame* innermost(const Builder* b) noexcept nogil:
    return frame_at(b, <int32_t>b.a.frames.count - 1)


cdef inline Slot* slot_at(const Builder* b, uint64_t place) noexcept nogil:
    return <Slot*>b.a.slots.items + place


cdef inline int32_t held_value(const Builder* b, uint64_t place) noexcept nogil:
    """The value in `place`, which is 4 × a register + a component. NONE if that is not known here."""
    if place >= b.a.slots.count:
        return NONE
    cdef Slot slot = slot_at(b, place)[0]
    if <size_t>slot.frame >= b.a.frames.count or slot.written <= max(frame_at(b, slot.frame).opened, b.called):
        return NONE
    return slot.value if slot.frame >= innermost(b).loop else NONE


cdef inline void hold_value(Builder* b, uint64_t place, int32_t value) noexcept nogil:
    if place < b.a.slots.count:
        slot_at(b, place)[0] = Slot(value, <int32_t>b.a.frames.count - 1, <uint32_t>b.a.decoder.position)


cdef inline void jump(Builder* b, int32_t* targets) noexcept nogil:
    """End the block with a branch to a target that `land` gives later."""
    targets[0] = add_literal(b, add_instruction(b, OP_BR, NONE, targets, 0), targets[0])
    b.block += 1


cdef inline void jump_to(Builder* b, int32_t block) noexcept nogil:
    add_literal(b, add_instruction(b, OP_BR, NONE, &block, 0), block)
    b.block += 1


cdef inline void jump_if(Builder* b, int32_t condition, bint if_true, int32_t* targets) noexcept nogil:
    """End the block with a branch to a target that `land` gives later, or else to the next block."""
    condition = unless_unknown(b, condition, BIT)
    cdef InstructionRow* row = add_instruction(b, OP_BR, NONE, &condition, 1)
    cdef int32_t first = add_literal(b, row, targets[0] if if_true else b.block + 1)
    cdef int32_t second = add_literal(b, row, b.block + 1 if if_true else targets[0])
    targets[0], b.block = first if if_true else second, b.block + 1


cdef inline void land(Builder* b, int32_t* targets) noexcept nogil:
    """Make the present block, which is new, the target of the branches that wait in this list."""
    cdef uint64_t* word
    while targets[0] != NONE and not failed(&b.a.decoder):
        word = <uint64_t*>b.a.decoder.tables.words.items + targets[0]
        targets[0], word[0] = <int32_t>word[0], b.block


cdef inline bint open_frame(Builder* b, Construct kind) noexcept nogil:
    cdef int32_t depth = <int32_t>b.a.frames.count
    cdef Frame frame = Frame(kind, <uint32_t>b.a.decoder.position - 1, NONE, NONE, NONE, NONE, NONE, NONE, 0, 0)
    if depth:
        frame.loop = depth if kind == LOOP else innermost(b).loop
        frame.breakable = innermost(b).breakable if kind == CONDITION else depth
    return push(&b.a.decoder, &b.a.frames, &frame, sizeof(Frame))


cdef inline bint is_inside(Builder* b, Construct kind) noexcept nogil:
    return innermost(b).kind == kind or fail(&b.a.decoder, "the program's control flow is not nested properly", 0, 0)


cdef inline void close_frame(Builder* b) noexcept nogil:
    land(b, &innermost(b).exits)
    land(b, &innermost(b).otherwise)
    b.a.frames.count -= 1


cdef inline void begin_else(Builder* b) noexcept nogil:
    jump(b, &innermost(b).exits)
    land(b, &innermost(b).otherwise)
    innermost(b).opened = <uint32_t>b.a.decoder.position


cdef inline void begin_case(Builder* b) noexcept nogil:
    """A switch is a chain of tests, one before each case. Code that falls through steps over the test."""
    jump_to(b, b.block + 2)
    land(b, &innermost(b).otherwise)
    jump_if(b, NONE, False, &innermost(b).otherwise)
    innermost(b).opened = <uint32_t>b.a.decoder.position


cdef inline void begin_loop(Builder* b) noexcept nogil:
    """A phi's second operand and block wait for the loop's end. Meanwhile they hold its place and its earlier slot."""
    cdef int32_t before = b.block
    cdef int32_t operands[2]
    cdef InstructionRow* phi
    cdef size_t first = b.a.decoder.tables.instructions.count + 1, place
    jump_to(b, before + 1)
    for place in range(b.a.slots.count if spend(b.a, b.a.slots.count // 16) else 0):
        operands[0], operands[1] = held_value(b, place), <int32_t>place
        if operands[0] != NONE and value_of(b.a, operands[0]).type == WORD and spend(b.a, 1):
            phi = add_instruction(b, OP_PHI, WORD, operands, 2)
            add_literal(b, phi, before)
            add_literal(b, phi, <uint64_t>slot_at(b, place).frame << 32 | slot_at(b, place).written)
    if not open_frame(b, LOOP) or failed(&b.a.decoder):
        return
    cdef Frame* frame = innermost(b)
    frame.header, frame.first_phi = b.block, <int32_t>first
    frame.phi_count = <int32_t>(b.a.decoder.tables.instructions.count - first)
    for place in range(first, first + frame.phi_count):
        hold_value(b, operand(b.a, instruction(b.a, place), 1), instruction(b.a, place).value)


cdef inline void end_loop(Builder* b) noexcept nogil:
    """A `continue` leads to one last block. There, only the registers that the loop never writes are known."""
    cdef Frame* frame = innermost(b)
    cdef Tables* t = &b.a.decoder.tables
    cdef const InstructionRow* phi
    cdef bint has_continue = frame.continues != NONE
    cdef int32_t i, place, value
    cdef uint64_t earlier
    if has_continue:
        jump_to(b, b.block + 1)
        land(b, &frame.continues)
    for i in range(frame.first_phi, frame.first_phi + frame.phi_count):
        phi = instruction(b.a, i)
        place = operand(b.a, phi, 1)
        value = held_value(b, place)
        if value != NONE and slot_at(b, place).written == frame.opened + 1:
            value, earlier = operand(b.a, phi, 0), words_at(b.a, phi.first_literal)[1]
            slot_at(b, place)[0] = Slot(value, <int32_t>(earlier >> 32), <uint32_t>earlier)
        elif value == NONE or has_continue or value_of(b.a, value).type != WORD:
            value = unless_unknown(b, NONE, WORD)
        (<int32_t*>t.operands.items)[phi.first_operand + 1] = value
        (<uint64_t*>t.words.items)[phi.first_literal + 1] = b.block
    jump_to(b, frame.header)
    close_frame(b)
