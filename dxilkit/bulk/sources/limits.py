"""Caps on what a pack may unpack to."""

# A container, or a member that has to be held whole. The largest ray tracing libraries have tens of MB.
MAX_HELD_BYTES = 256 << 20
# One unpacked member or stream. The largest captures have tens of GB.
MAX_UNPACKED_BYTES = 256 << 30
# Unpacked bytes for each stored one. Shaders shrink 2 to 20 times, and mostly empty captures about 100 times.
MAX_EXPANSION = 400
# What a member may unpack to on top of that, since a small one can have any ratio.
MAX_FREE_BYTES = 128 << 20
# All the members of a file together may unpack to this many times what one could, as nested ones count at each level.
MAX_FILE_SHARES = 4
# Packs inside packs. A zip of a .tar.gz of compressed engine packs needs 5.
MAX_NESTING = 12
# The name of a member. The defines that name a ShaderMake permutation reach a few hundred bytes.
MAX_NAME_BYTES = 4096
# The tables at the start of an Unreal archive. A million shaders need about 50 MB.
MAX_TABLE_BYTES = 128 << 20
# How much of a text file is searched for the start of an array that holds a shader. Headers have it in their first KB.
MAX_TEXT_SEARCHED = 4 << 20
# SQLite's work for each byte of a database. Reading a state object database takes under 1.
MAX_SQL_STEPS_PER_BYTE = 50
# Compressed stages in one variant of a Godot shader. Godot has 5 kinds, and 5 more for ray tracing.
MAX_VARIANT_STAGES = 32
