"""Caps on what a container's parts may hold."""

# The longest name or path in a part. Mangled names of templates reach a few hundred bytes.
MAX_NAME_BYTES = 1 << 14
# Rows in one signature. Direct3D allows 32 registers of 4 components in each of 4 streams.
MAX_SIGNATURE_ELEMENTS = 1024
