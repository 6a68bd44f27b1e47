"""Record scripts for the targets that are written in Python."""


def encode(bytes script):
    cdef bytearray bitcode = bytearray((len(script) + 16) * SCRIPT_EXPANSION)
    return bytes(bitcode[:encode_script(script, len(script), bitcode)])
