"""Caps on what the IR builds from a module's unchecked operands."""

# In one group. DXC writes about a dozen on a library function.
MAX_ATTRIBUTES = 256
# A constant array nests as deep as its type, and an expression two or three deep.
MAX_CONSTANT_DEPTH = 100
# Scalars in one constant, counting a shared part each time. Large lookup tables have tens of thousands.
MAX_CONSTANT_ITEMS = 1 << 22
# DXIL's own metadata nests under ten deep. Debug information is not unpacked, so it may be deeper.
MAX_METADATA_DEPTH = 64
# Operands unpacked from one named metadata, counting a shared node each time. Large libraries have 100,000.
MAX_METADATA_ITEMS = 1 << 22
# Text made while printing one module, which is about twice the result. The largest real ones print tens of megabytes.
MAX_MODULE_TEXT = 1 << 29
