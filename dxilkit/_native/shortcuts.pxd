from dxilkit._native.state cimport Block, Decoder

cdef struct Shortcuts:
    int unused

cdef inline bint find_shortcuts(Decoder* d, const Block* block, Shortcuts* s) noexcept nogil:
    return False

cdef inline void take_shortcuts(Decoder* d, const Block* block, Shortcuts* s) noexcept nogil:
    pass
