"""Caps on DXIL's metadata."""

MAX_VARIABLES = 1 << 17  # in all of a shader's buffers; a full constant buffer holds 16,384 floats
MAX_NAME_LENGTH = 2048  # of a resource, variable, struct or semantic; nested templates reach a few hundred
MAX_SIGNATURE_ROWS = 256  # in one element; Direct3D has 32 registers
MAX_ARRAY_SPANS = 512  # touched in an array of structs, past which every member counts as used; real ones have dozens
