"""Caps on folding."""

# Each round is linear and folds what the last one uncovered. Real shaders settle in three; stopping early is safe.
MAX_FOLD_ROUNDS = 8
# Pairs of a block and a branch that decides whether it runs. Real shaders have about one for each block.
MAX_CONTROL_DEPENDENCES = 1 << 22
# Pairs of a library function and one that it calls, however indirectly. Real libraries inline nearly every call.
MAX_CALL_PAIRS = 1 << 20
# The largest record that DXC puts in RDAT has 52 bytes.
MAX_RUNTIME_RECORD_BYTES = 256
# Suggestions fold the shader several times for each texture. Real shaders name at most a few dozen.
MAX_SUGGESTED_TEXTURES = 256
