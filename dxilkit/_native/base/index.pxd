# A sorted list of keys and values: the one lookup structure that the passes need. A key may stand several times.

from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport qsort

from dxilkit._native.base.state cimport Decoder, Vector, push

cdef struct Pair:
    uint64_t key
    int64_t value

cdef struct Matches:
    const Pair* pairs
    size_t count


cdef inline void add_pair(Decoder* d, Vector* index, uint64_t key, int64_t value) noexcept nogil:
    cdef Pair pair = Pair(key, value)
    push(d, index, &pair, sizeof(Pair))


cdef inline int compare_pairs(const void* left, const void* right) noexcept nogil:
    cdef Pair one = (<Pair*>left)[0], other = (<Pair*>right)[0]
    if one.key != other.key:
        return 1 if one.key > other.key else -1
    return (one.value > other.value) - (one.value < other.value)


cdef inline void sort_index(Vector* index) noexcept nogil:
    """Sort, and drop pairs that stand twice."""
    cdef Pair* pairs = <Pair*>index.items
    cdef size_t kept = 1, i
    if index.count < 2:
        return
    qsort(pairs, index.count, sizeof(Pair), compare_pairs)
    for i in range(1, index.count):
        if compare_pairs(pairs + i, pairs + kept - 1):
            pairs[kept] = pairs[i]
            kept += 1
    index.count = kept


cdef inline Matches look_up(const Vector* index, uint64_t key) noexcept nogil:
    cdef const Pair* pairs = <Pair*>index.items
    cdef size_t low = 0, high = index.count, middle
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if pairs[middle].key < key else (low, middle)
    while high < index.count and pairs[high].key == key:
        high += 1
    if high:
        pairs += low
    return Matches(pairs, high - low)
