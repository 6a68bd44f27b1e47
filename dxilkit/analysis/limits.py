"""Caps on the work of analysis."""

# Calls examined, values followed and ranges listed for one module. A large real shader takes some thousands.
MAX_ANALYSIS_STEPS = 1 << 22
# Byte ranges that one dynamic access may list before they are joined into one. A constant buffer has 4,096 rows.
MAX_DYNAMIC_RANGES = 4096
# Operations looked through to bound an index, which is taken as unbounded past them. Real indices take two or three.
MAX_INDEX_DEPTH = 8
# Bytes read of a root signature that has no container. One with all 2,032 static samplers takes 114 KB.
MAX_ROOT_SIGNATURE_BYTES = 1 << 20
