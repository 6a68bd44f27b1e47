"""Caps on what a container's parts may hold."""

# The longest name or path in a part. Mangled names of templates reach a few hundred bytes.
MAX_NAME_BYTES = 1 << 14
# Rows in one signature. Direct3D allows 32 registers of 4 components in each of 4 streams.
MAX_SIGNATURE_ELEMENTS = 1024
# Records in one table of a part. The largest ray tracing libraries have some thousands of functions.
MAX_PART_RECORDS = 1 << 17
# Parameters and samplers, or descriptor ranges, in one root signature. Real ones have up to hundreds.
MAX_ROOT_SIGNATURE_ITEMS = 1 << 14
# The memory that one part's records and names may take once read. Real parts take under a megabyte.
MAX_EXPANDED_PART_BYTES = 64 << 20
# The unpacked sources and libraries of one shader. Engines' preprocessed sources reach a few megabytes.
MAX_SOURCE_BYTES = 256 << 20
# One stream of a PDB. A large shader's debug container has tens of megabytes.
MAX_PDB_STREAM_BYTES = 512 << 20
