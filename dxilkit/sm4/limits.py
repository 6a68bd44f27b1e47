"""Caps on shader model 4 and 5 reflection."""

# Structs within structs in one buffer. Real ones nest a few deep.
MAX_RDEF_TYPE_DEPTH = 64
