"""Every cap on size, count and nesting. docs/limits.md says what real shaders need."""

# Bitcode. The native decoder is handed these.
MAX_BITCODE_BYTES = 256 << 20
MAX_ABBREVIATION_FIELDS = 64
MAX_RECORD_OPERANDS = 1 << 25
MAX_TYPES = 1 << 20
MAX_TYPE_DEPTH = 100
MAX_TYPE_WEIGHT = 1 << 14
MAX_DERIVED_TYPES = 2048
MAX_VALUES = 1 << 24
MAX_ARRAY_BYTES = (1 << 32) - 1
MAX_MODULE_BYTES = 1 << 30

# Containers and their parts.
MAX_PARTS = 256

# The IR and its metadata.

# Analysis and folding.

# Packs and archives.

# Scans and saved scans.
