"""Every cap on size, count and nesting. docs/limits.md says what happens past each, and what real shaders need."""

import os

# Bitcode.
MAX_BITCODE_BYTES = 128 << 20  # one program
MAX_MODULE_BYTES = 256 << 20  # memory that the decoder takes for one program
MAX_ABBREVIATION_FIELDS = 64  # fields of one abbreviation
MAX_RECORD_OPERANDS = 1 << 25  # operands of one record
MAX_VALUES = 1 << 24  # globals, constants, arguments and results
MAX_TYPES = 1 << 20
MAX_TYPE_DEPTH = 100  # nesting of a type, which catches one that contains itself
MAX_TYPE_WEIGHT = 1 << 14  # types that it takes to spell one type
MAX_DERIVED_TYPES = 2048  # pointer and vector types of one element
MAX_ARRAY_BYTES = (1 << 32) - 1  # bytes in one array counter

# Containers and their parts.
MAX_PARTS = 256
MAX_PART_RECORDS = 1 << 17  # records in one table of a part
MAX_NAME_BYTES = 1 << 14  # a name or path in a part
MAX_EXPANDED_PART_BYTES = 64 << 20  # memory that one part's records and names take once read
MAX_SIGNATURE_ELEMENTS = 1024  # rows of one signature
MAX_ROOT_SIGNATURE_ITEMS = 1 << 14  # parameters and samplers, or descriptor ranges, of a root signature
MAX_ROOT_SIGNATURE_BYTES = 1 << 20  # a root signature file that has no container
MAX_SOURCE_BYTES = 64 << 20  # unpacked sources of one shader
MAX_PDB_STREAM_BYTES = 512 << 20  # one stream of a PDB
MAX_RDEF_TYPE_DEPTH = 64  # nesting of structs in a shader model 4 or 5 buffer

# The IR and its metadata.
MAX_MODULE_EXPANSION = 64  # bytes of decoded tables for each byte of bitcode. Counting alone needs no tables
MAX_ATTRIBUTES = 256  # in one group
MAX_CONSTANT_DEPTH = 100  # nesting of a constant
MAX_CONSTANT_ITEMS = 1 << 20  # scalars in one constant, counting a shared part each time
MAX_METADATA_DEPTH = 64  # nesting of DXIL's metadata. Debug information may be deeper
MAX_METADATA_ITEMS = 1 << 20  # operands below one named metadata, counting a shared node each time
MAX_MODULE_TEXT = 1 << 28  # text made to disassemble one module
MAX_VARIABLES = 1 << 17  # variables in all of a shader's buffers
MAX_NAME_LENGTH = 2048  # the name of a resource, variable or semantic
MAX_SIGNATURE_ROWS = 256  # rows of one signature element, and scalars in a view ID table
MAX_MODULE_SIGNATURE_ROWS = 1 << 15  # signature rows of all of a module's entry points
MAX_RESOURCES = 1 << 15  # resources that one module declares

# Analysis and folding.
MAX_ANALYSIS_STEPS = 1 << 20  # calls examined, values followed and ranges listed, beyond two for each instruction
MAX_INDEXED_VARIABLES = 1 << 18  # run-time indices into one buffer, times its variables
MAX_INDEX_DEPTH = 8  # operations looked through to bound an index
MAX_DYNAMIC_RANGES = 4096  # byte ranges of one dynamic access
MAX_ARRAY_SPANS = 1024  # byte ranges that touch one array of structs
MAX_FOLDED_BYTES = 128 << 20  # decoded tables of a module to fold
MAX_FOLD_ROUNDS = 8  # rounds of folding in one function
MAX_CONTROL_DEPENDENCES = 1 << 20  # pairs of a block and a branch that decides whether it runs
MAX_RUNTIME_RECORD_BYTES = 256  # one RDAT record that is written again
MAX_SUGGESTED_TEXTURES = 256  # textures that fold --suggest tries
MAX_SUGGESTION_BYTES = 512 << 20  # decoded tables, times the textures that fold --suggest tries

# Packs and archives.
MAX_HELD_BYTES = 256 << 20  # a container, or a member that is held whole
MAX_UNPACKED_BYTES = 256 << 30  # one unpacked member or stream
_expansion = os.environ.get("DXILKIT_MAX_EXPANSION", "").strip()
MAX_EXPANSION = int(_expansion) if _expansion.isdecimal() else 1 << 15  # work of unpacking for each stored byte
MAX_FREE_BYTES = 2 << 30  # work that a member may take on top of that
MAX_FILE_SHARES = 2  # work that all members of a file may take, in allowances of one member
MAX_ZSTD_WINDOW_BYTES = 2 << 30  # what zstd keeps of its output, as with --long=31
MAX_NESTING = 12  # packs inside packs
MAX_MEMBER_NAME_BYTES = 4096  # the name of a member
MAX_TABLE_BYTES = 128 << 20  # the tables of an Unreal archive, or the shaders of one material
MAX_TEXT_SEARCHED = 4 << 20  # text searched for the start of an array that holds a shader
MAX_SQL_STEPS_PER_BYTE = 50  # SQLite's steps for each byte of a database
MAX_VARIANT_STAGES = 32  # stages in one variant of a Godot shader

# Expressions and saved scans.
MAX_EXPRESSION_VALUE_BYTES = 1 << 20  # a value that an expression makes
MAX_SAVED_LINE_BYTES = 1 << 20  # a line of a saved CSV or JSON Lines scan
MAX_DIFFED_LINES = 1 << 20  # lines of a listing that diff --code aligns
MAX_TITLE_LINES = 20  # lines above the header of a saved CSV scan
