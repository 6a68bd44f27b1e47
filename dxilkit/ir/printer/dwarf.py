"""The names of DWARF's numbers, as far as LLVM 3.7 knows them."""

TAGS = {
    0x01: "array_type", 0x02: "class_type", 0x03: "entry_point", 0x04: "enumeration_type", 0x05: "formal_parameter",
    0x08: "imported_declaration", 0x0a: "label", 0x0b: "lexical_block", 0x0d: "member", 0x0f: "pointer_type",
    0x10: "reference_type", 0x11: "compile_unit", 0x12: "string_type", 0x13: "structure_type", 0x15: "subroutine_type",
    0x16: "typedef", 0x17: "union_type", 0x18: "unspecified_parameters", 0x19: "variant", 0x1a: "common_block",
    0x1b: "common_inclusion", 0x1c: "inheritance", 0x1d: "inlined_subroutine", 0x1e: "module",
    0x1f: "ptr_to_member_type", 0x20: "set_type", 0x21: "subrange_type", 0x22: "with_stmt", 0x23: "access_declaration",
    0x24: "base_type", 0x25: "catch_block", 0x26: "const_type", 0x27: "constant", 0x28: "enumerator", 0x29: "file_type",
    0x2a: "friend", 0x2b: "namelist", 0x2c: "namelist_item", 0x2d: "packed_type", 0x2e: "subprogram",
    0x2f: "template_type_parameter", 0x30: "template_value_parameter", 0x31: "thrown_type", 0x32: "try_block",
    0x33: "variant_part", 0x34: "variable", 0x35: "volatile_type", 0x36: "dwarf_procedure", 0x37: "restrict_type",
    0x38: "interface_type", 0x39: "namespace", 0x3a: "imported_module", 0x3b: "unspecified_type", 0x3c: "partial_unit",
    0x3d: "imported_unit", 0x3f: "condition", 0x40: "shared_type", 0x41: "type_unit", 0x42: "rvalue_reference_type",
    0x43: "template_alias", 0x44: "coarray_type", 0x45: "generic_subrange", 0x46: "dynamic_type",
    0x100: "auto_variable", 0x101: "arg_variable", 0x4081: "MIPS_loop", 0x4101: "format_label",
    0x4102: "function_template", 0x4103: "class_template", 0x4106: "GNU_template_template_param",
    0x4107: "GNU_template_parameter_pack", 0x4108: "GNU_formal_parameter_pack", 0x4200: "APPLE_property",
}  # fmt: skip
LANGUAGES = {
    0x01: "C89", 0x02: "C", 0x03: "Ada83", 0x04: "C_plus_plus", 0x05: "Cobol74", 0x06: "Cobol85", 0x07: "Fortran77",
    0x08: "Fortran90", 0x09: "Pascal83", 0x0a: "Modula2", 0x0b: "Java", 0x0c: "C99", 0x0d: "Ada95", 0x0e: "Fortran95",
    0x0f: "PLI", 0x10: "ObjC", 0x11: "ObjC_plus_plus", 0x12: "UPC", 0x13: "D", 0x14: "Python", 0x15: "OpenCL",
    0x16: "Go", 0x17: "Modula3", 0x18: "Haskell", 0x19: "C_plus_plus_03", 0x1a: "C_plus_plus_11", 0x1b: "OCaml",
    0x1c: "Rust", 0x1d: "C11", 0x1e: "Swift", 0x1f: "Julia", 0x20: "Dylan", 0x21: "C_plus_plus_14", 0x22: "Fortran03",
    0x23: "Fortran08", 0x8001: "Mips_Assembler",
}  # fmt: skip
ENCODINGS = {
    0x01: "address", 0x02: "boolean", 0x03: "complex_float", 0x04: "float", 0x05: "signed", 0x06: "signed_char",
    0x07: "unsigned", 0x08: "unsigned_char", 0x09: "imaginary_float", 0x0a: "packed_decimal", 0x0b: "numeric_string",
    0x0c: "edited", 0x0d: "signed_fixed", 0x0e: "unsigned_fixed", 0x0f: "decimal_float", 0x10: "UTF",
}  # fmt: skip
VIRTUALITIES = {1: "virtual", 2: "pure_virtual"}

# The operations that a DIExpression may hold, with how many arguments each takes.
OPERATIONS = {0x06: ("deref", 0), 0x22: ("plus", 1), 0x9D: ("bit_piece", 2)}
