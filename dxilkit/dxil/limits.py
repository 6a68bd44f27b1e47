"""Caps on DXIL's metadata."""

MAX_VARIABLES = 1 << 17  # in all of a shader's buffers; a full constant buffer holds 16,384 floats
MAX_SIGNATURE_ROWS = 1 << 12  # in one signature; Direct3D allows 32 registers of 4 components in each of 4 streams
