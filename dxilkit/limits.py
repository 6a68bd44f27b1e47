"""Every cap on size, count and nesting. docs/limits.md says what real shaders need."""

# Bitcode.
MAX_BITCODE_BYTES = 128 << 20
MAX_ABBREVIATION_FIELDS = 64
MAX_RECORD_OPERANDS = 1 << 25
MAX_TYPES = 1 << 20
MAX_TYPE_DEPTH = 100
MAX_TYPE_WEIGHT = 1 << 14
MAX_DERIVED_TYPES = 2048
MAX_VALUES = 1 << 24
MAX_ARRAY_BYTES = (1 << 32) - 1
MAX_MODULE_BYTES = 256 << 20

# Containers and their parts.
MAX_PARTS = 256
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
MAX_SOURCE_BYTES = 64 << 20
# One stream of a PDB. A large shader's debug container has tens of megabytes.
MAX_PDB_STREAM_BYTES = 512 << 20
# Structs within structs in one buffer. Real ones nest a few deep.
MAX_RDEF_TYPE_DEPTH = 64

# The IR and its metadata.
# Bytes of decoded tables for each byte of bitcode, as abbreviations can make records almost free. Real modules take 16.
MAX_MODULE_EXPANSION = 64
# Signature rows of all of a module's entry points, which can share elements. A library has a few dozen for each.
MAX_MODULE_SIGNATURE_ROWS = 1 << 15
# Resources that one module declares, which can share a record. Real ones have up to hundreds.
MAX_RESOURCES = 1 << 15
# In one group. DXC writes about a dozen on a library function.
MAX_ATTRIBUTES = 256
# A constant array nests as deep as its type, and an expression two or three deep.
MAX_CONSTANT_DEPTH = 100
# Scalars in one constant, counting a shared part each time. Large lookup tables have tens of thousands.
MAX_CONSTANT_ITEMS = 1 << 20
# DXIL's own metadata nests under ten deep. Debug information is not unpacked, so it may be deeper.
MAX_METADATA_DEPTH = 64
# Operands unpacked from one named metadata, counting a shared node each time. Large libraries have 100,000.
MAX_METADATA_ITEMS = 1 << 20
# Text made while printing one module, which is about twice the result. The largest real ones print tens of megabytes.
MAX_MODULE_TEXT = 1 << 28
# In all of a shader's buffers. A full constant buffer holds 16,384 floats.
MAX_VARIABLES = 1 << 17
# The name of a resource, variable, struct or semantic. Nested templates reach a few hundred characters.
MAX_NAME_LENGTH = 2048
# In one signature element. Direct3D has 32 registers.
MAX_SIGNATURE_ROWS = 256
# Byte ranges in an array of structs, past which every member counts as used. Real ones have up to hundreds.
MAX_ARRAY_SPANS = 1024

# Analysis and folding.
# Calls examined, values followed and ranges listed, beyond two for each instruction. Real shaders take thousands.
MAX_ANALYSIS_STEPS = 1 << 20
# Byte ranges that one dynamic access may list before they are joined into one. A constant buffer has 4,096 rows.
MAX_DYNAMIC_RANGES = 4096
# Run-time indices into a buffer, times its variables, past which none is tied to an array. Real ones have thousands.
MAX_INDEXED_VARIABLES = 1 << 18
# Operations looked through to bound an index, which is taken as unbounded past them. Real indices take two or three.
MAX_INDEX_DEPTH = 8
# Bytes read of a root signature that has no container. One with all 2,032 static samplers takes 114 KB.
MAX_ROOT_SIGNATURE_BYTES = 1 << 20
# Each round is linear and folds what the last one uncovered. Real shaders settle in three; stopping early is safe.
MAX_FOLD_ROUNDS = 8
# Pairs of a block and a branch that decides whether it runs. Real shaders have about one for each block.
MAX_CONTROL_DEPENDENCES = 1 << 20
# Pairs of a library function and one that it calls, however indirectly. Real libraries inline nearly every call.
MAX_CALL_PAIRS = 1 << 20
# The largest record that DXC puts in RDAT has 52 bytes.
MAX_RUNTIME_RECORD_BYTES = 256
# Suggestions fold the shader several times for each texture. Real shaders name at most a few dozen.
MAX_SUGGESTED_TEXTURES = 256
# The decoded tables of a module to fold, which takes ten times as much memory. A large real shader has 4 MB.
MAX_FOLDED_BYTES = 128 << 20
# The same, times the textures to make suggestions for. A large real shader has 20 MB.
MAX_SUGGESTION_BYTES = 512 << 20

# Packs and archives.
# A container, or a member that has to be held whole. The largest ray tracing libraries have tens of MB.
MAX_HELD_BYTES = 256 << 20
# One unpacked member or stream. The largest captures have tens of GB.
MAX_UNPACKED_BYTES = 256 << 30
# Unpacked bytes for each stored one. Shaders shrink 2 to 20 times, and mostly empty captures about 100 times.
MAX_EXPANSION = 400
# What a member may unpack to on top of that, since a small one can have any ratio.
MAX_FREE_BYTES = 32 << 20
# All the members of a file together may unpack to this many times what one could, as nested ones count at each level.
MAX_FILE_SHARES = 4
# Packs inside packs. A zip of a .tar.gz of compressed engine packs needs 5.
MAX_NESTING = 12
# The name of a member. The defines that name a ShaderMake permutation reach a few hundred bytes.
MAX_MEMBER_NAME_BYTES = 4096
# The tables at the start of an Unreal archive. A million shaders need about 50 MB.
MAX_TABLE_BYTES = 128 << 20
# How much of a text file is searched for the start of an array that holds a shader. Headers have it in their first KB.
MAX_TEXT_SEARCHED = 4 << 20
# SQLite's work for each byte of a database. Reading a state object database takes under 1.
MAX_SQL_STEPS_PER_BYTE = 50
# Compressed stages in one variant of a Godot shader. Godot has 5 kinds, and 5 more for ray tracing.
MAX_VARIANT_STAGES = 32

# Expressions and saved scans.
# The longest real values are paths and lists of bindings, of a few kilobytes.
MAX_EXPRESSION_VALUE_BYTES = 1 << 20
# A row with every opt-in column and the longest Windows path takes about 100 KB as JSON.
MAX_SAVED_LINE_BYTES = 1 << 20
# A spreadsheet's title, or its `sep=;`, takes a line or two above the header.
MAX_TITLE_LINES = 20
