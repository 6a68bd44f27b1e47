"""Caps on folding."""

# Each round is linear and folds what the last one uncovered. Real shaders settle in three; stopping early is safe.
MAX_FOLD_ROUNDS = 8
# Pairs of a block and a branch that decides whether it runs. Real shaders have about one for each block.
MAX_CONTROL_DEPENDENCES = 1 << 22
# Suggestions fold the shader several times for each texture. Real shaders name at most a few dozen.
MAX_SUGGESTED_TEXTURES = 256
