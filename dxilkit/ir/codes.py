"""The numbers of LLVM 3.7 bitcode. Plain classes, because enumerations are slow to define and to compare."""

from dxilkit.data.operations import operations


class BlockId:
    MODULE, ATTRIBUTES, ATTRIBUTE_GROUPS, CONSTANTS, FUNCTION = range(8, 13)
    SYMBOLS, METADATA, ATTACHMENTS, TYPES, USE_LISTS = range(14, 19)


class ModuleCode:
    VERSION, TRIPLE, DATALAYOUT, ASM, SECTIONNAME, DEPLIB, GLOBALVAR, FUNCTION, ALIAS, PURGEVALS = range(1, 11)
    GCNAME, COMDAT = 11, 12


class AttributeCode:
    OLD_LIST, LIST, GROUP = 1, 2, 3


class SymbolCode:
    VALUE, BLOCK = 1, 2


class UseListCode:
    VALUE, BLOCK = 1, 2


class TypeCode:
    NUMENTRY, VOID, FLOAT, DOUBLE, LABEL, OPAQUE, INTEGER, POINTER, FUNCTION_OLD, HALF, ARRAY, VECTOR = range(1, 13)
    X86_FP80, FP128, PPC_FP128, METADATA, X86_MMX, STRUCT_ANON, STRUCT_NAME, STRUCT_NAMED, FUNCTION = range(13, 22)


class ConstantCode:
    SETTYPE, NULL, UNDEF, INTEGER, WIDE_INTEGER, FLOAT, AGGREGATE, STRING, CSTRING, BINOP, CAST, GEP = range(1, 13)
    SELECT, EXTRACTELT, INSERTELT, SHUFFLEVEC, CMP, INLINEASM_OLD, SHUFVEC_EX, INBOUNDS_GEP = range(13, 21)
    BLOCKADDRESS, DATA, INLINEASM = range(21, 24)


class MetadataCode:
    STRING, VALUE, NODE, NAME, DISTINCT_NODE, KIND, LOCATION, OLD_NODE, OLD_FN_NODE, NAMED_NODE = range(1, 11)
    ATTACHMENT = 11


class ValueKind:  # as `_native/base/rows.pxd` numbers them
    VARIABLE, FUNCTION, ALIAS, CONSTANT, ARGUMENT, INSTRUCTION = range(6)


OPCODE_NAMES = {opcode: operation.name for opcode, operation in operations("llvm").items()}

# Each is indexed by the number that a record holds.
BINARY = ("add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor")
FLOAT_BINARY = {0: "fadd", 1: "fsub", 2: "fmul", 4: "fdiv", 6: "frem"}
CASTS = (
    "trunc", "zext", "sext", "fptoui", "fptosi", "uitofp", "sitofp", "fptrunc", "fpext", "ptrtoint", "inttoptr",
    "bitcast", "addrspacecast",
)  # fmt: skip
_FLOAT_PREDICATES = (
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true",
)  # fmt: skip
_INTEGER_PREDICATES = ("eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle")
PREDICATES = dict(enumerate(_FLOAT_PREDICATES)) | dict(enumerate(_INTEGER_PREDICATES, 32))

# What each bit of an operation's flags is called, lowest first.
_FAST_MATH = ("fast", "nnan", "ninf", "nsz", "arcp")
_FLAG_NAMES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("add", "sub", "mul", "shl"), ("nuw", "nsw")),
    **dict.fromkeys(("udiv", "sdiv", "lshr", "ashr"), ("exact",)),
    **dict.fromkeys((*FLOAT_BINARY.values(), "fcmp"), _FAST_MATH),
    "getelementptr": ("inbounds",),
}


def flag_names(opcode: str, literals: tuple[int, ...]) -> tuple[str, ...]:
    """The flags of an instruction or constant expression. `fast` implies the other fast-math flags."""
    position = int(opcode == "fcmp")
    bits = literals[position] if len(literals) > position else 0
    names = [name for bit, name in enumerate(_FLAG_NAMES.get(opcode, ())) if bits >> bit & 1]
    return ("fast",) if "fast" in names else tuple(names)


def unrotate(word: int) -> int:
    """A signed number, which the file holds with its sign in the lowest bit."""
    return -(word >> 1 or 1 << 63) if word & 1 else word >> 1
