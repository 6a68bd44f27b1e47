# The few things that GCC, Clang and MSVC spell differently.

from libc.stdint cimport int64_t, uint8_t, uint64_t

cdef extern from *:
    """
    #include <errno.h>
    #include <fcntl.h>
    #include <stdint.h>

    #if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
    #error "dxilkit needs a little-endian machine"
    #endif

    #ifdef _MSC_VER
    #include <intrin.h>
    static __forceinline unsigned dxilkit_lowest_bit(uint64_t word) {
        unsigned long index;
    #ifdef _WIN64
        _BitScanForward64(&index, word);
    #else
        if (!_BitScanForward(&index, (uint32_t)word)) { _BitScanForward(&index, (uint32_t)(word >> 32)); index += 32; }
    #endif
        return index;
    }
    #define DXILKIT_FLATTENED void
    #else
    #define DXILKIT_FLATTENED __attribute__((flatten)) void
    #define dxilkit_lowest_bit(word) ((unsigned)__builtin_ctzll(word))
    #endif

    #ifdef _WIN32
    #include <io.h>
    #define DXILKIT_WIDE_PATHS 1
    static int64_t dxilkit_read_start(const char *path, uint8_t *into, unsigned size) {
        int got, file = _wopen((const wchar_t *)path, _O_RDONLY | _O_BINARY | _O_NOINHERIT | _O_SEQUENTIAL);
        if (file < 0) return -1;
        got = _read(file, into, size);
        _close(file);
        return got;
    }
    #else
    #include <unistd.h>
    #define DXILKIT_WIDE_PATHS 0
    static int64_t dxilkit_read_start(const char *path, uint8_t *into, unsigned size) {
        int64_t got;
        int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a FIFO must not block */
        if (file < 0) return -1;
        do got = pread(file, into, size, 0); while (got < 0 && errno == EINTR);
        close(file);
        return got;
    }
    #endif
    """
    const bint WIDE_PATHS "DXILKIT_WIDE_PATHS"

    # In place of `void`, it asks that all which a function calls be compiled into it.
    ctypedef void Flattened "DXILKIT_FLATTENED"

    # The position of the lowest set bit of a word that is not zero.
    unsigned lowest_bit "dxilkit_lowest_bit"(uint64_t word) noexcept nogil

    # Reads up to `size` bytes from the start of a file, and gives how many, or -1.
    int64_t read_start "dxilkit_read_start"(const char* path, uint8_t* into, unsigned size) noexcept nogil
