"""A small, slow bitstream writer and reader, written from LLVM's description of the format and sharing no code with
the decoder. The fuzzers use it too, to mutate records rather than bytes."""

import string
from typing import NamedTuple

CHAR6 = string.ascii_lowercase + string.ascii_uppercase + string.digits + "._"
ENCODINGS = ("literal", "fixed", "vbr", "array", "char6", "blob")
MAGIC = b"BC\xc0\xde"


class Block(NamedTuple):
    id: int
    entries: list
    width: int = 4


class Abbreviation(NamedTuple):
    """Each field is (encoding, value or width), or (encoding,)."""

    fields: tuple


class Record(NamedTuple):
    """With `fields`, it is written through abbreviation `number`, which must have those fields."""

    code: int
    operands: list
    number: int = 3
    fields: tuple = ()


class Writer:
    def __init__(self):
        self.bits = []

    def fixed(self, value, width):
        self.bits += [value >> bit & 1 for bit in range(width)]

    def vbr(self, value, width):
        more = 1 << (width - 1)
        while value >= more:
            self.fixed(value % more | more, width)
            value //= more
        self.fixed(value, width)

    def align(self):
        self.fixed(0, -len(self.bits) % 32)

    def scalar(self, value, encoding, width=0):
        if encoding == "char6":
            self.fixed(CHAR6.index(chr(value)), 6)
        elif encoding != "literal" and width:
            getattr(self, encoding)(value, width)

    def entry(self, entry, width):
        if isinstance(entry, Block):
            self.block(entry, width)
        elif isinstance(entry, Abbreviation):
            self.abbreviation(entry.fields, width)
        else:
            self.fixed(entry.number, width)
            self.record([entry.code, *entry.operands], entry.fields or (("vbr", 6), ("array",), ("vbr", 6)))

    def block(self, block, width):
        body = Writer()
        for entry in block.entries:
            body.entry(entry, block.width)
        body.fixed(0, block.width)
        body.align()
        self.fixed(1, width)
        self.vbr(block.id, 8)
        self.vbr(block.width, 4)
        self.align()
        self.fixed(len(body.bits) // 32, 32)
        self.bits += body.bits

    def abbreviation(self, fields, width):
        self.fixed(2, width)
        self.vbr(len(fields), 5)
        for encoding, *value in fields:
            self.fixed(encoding == "literal", 1)
            if encoding != "literal":
                self.fixed(ENCODINGS.index(encoding), 3)
            if value:
                self.vbr(value[0], 8 if encoding == "literal" else 5)

    def record(self, values, fields):
        for at, field in enumerate(fields):
            if field[0] not in ("array", "blob"):
                self.scalar(values[at], *field)
                continue
            pad = self.align if field[0] == "blob" else lambda: None
            self.vbr(len(values) - at, 6)
            pad()
            for value in values[at:]:
                self.scalar(value, *(("fixed", 8) if field[0] == "blob" else fields[at + 1]))
            pad()
            break


class Reader:
    def __init__(self, data):
        self.data, self.at, self.shared = data, 32, {}

    def fixed(self, width):
        window = int.from_bytes(self.data[self.at // 8 : self.at // 8 + 9], "little") >> self.at % 8
        self.at += width
        return window % (1 << width)

    def vbr(self, width):
        more, chunk = divmod(self.fixed(width), 1 << (width - 1))
        return chunk | self.vbr(width) << (width - 1) if more else chunk

    def scalar(self, encoding, width=0):
        if encoding == "char6":
            return ord(CHAR6[self.fixed(6)])
        return width if encoding == "literal" or not width else getattr(self, encoding)(width)

    def field(self):
        if self.fixed(1):
            return "literal", self.vbr(8)
        encoding = ENCODINGS[self.fixed(3)]
        return (encoding, self.vbr(5)) if encoding in ("fixed", "vbr") else (encoding,)

    def record(self, fields):
        values = []
        for at, field in enumerate(fields):
            if field[0] == "array":
                values += [self.scalar(*fields[at + 1]) for _ in range(self.vbr(6))]
                break
            values.append(self.scalar(*field))
        return Record(values[0], values[1:])

    def block(self):
        block = Block(self.vbr(8), [], self.vbr(4))
        self.at += -self.at % 32 + 32
        abbreviations = [(("vbr", 6), ("array",), ("vbr", 6)), *self.shared.get(block.id, ())]
        while number := self.fixed(block.width):
            if number == 1:
                block.entries.append(self.block())
            elif number == 2:
                home = abbreviations if block.id else self.shared.setdefault(block.entries[-1].operands[0], [])
                home.append([self.field() for _ in range(self.vbr(5))])
            else:
                block.entries.append(self.record(abbreviations[number - 3]))
        self.at += -self.at % 32
        return block


def write(*blocks):
    writer = Writer()
    for block in blocks:
        writer.block(block, 2)
    return MAGIC + int("".join(map(str, reversed(writer.bits))), 2).to_bytes(len(writer.bits) // 8, "little")


def read(bitcode):
    """The module of sound bitcode that has no blobs, with every record unabbreviated."""
    reader = Reader(bitcode)
    reader.fixed(2)
    return reader.block()


def blocks_in(block):
    yield block
    for entry in block.entries:
        if isinstance(entry, Block):
            yield from blocks_in(entry)


def mutate(module, random):
    """Change, drop, repeat or move one record in place, so that the stream stays sound and its meaning does not."""
    places = [(block.entries, at) for block in blocks_in(module) for at in range(len(block.entries))]
    entries, at = random.choice(places)
    entry, how = entries[at], random.randrange(10)
    if how == 0:
        del entries[at]
    elif how == 1 or isinstance(entry, Block):
        entries.insert(random.randrange(len(entries)), entry)
    elif how == 2:
        entries[at] = Record(random.randrange(48), entry.operands)
    elif how == 3 or not entry.operands:
        entries[at] = Record(entry.code, [*entry.operands, 1][: random.randrange(len(entry.operands) + 2)])
    else:
        operands, position = list(entry.operands), random.randrange(len(entry.operands))
        near = (operands[position] + random.randint(-3, 3)) % 2**64
        operands[position] = random.choice([near, near, random.randrange(64), 0, 2**31, 2**32 - 1, 2**64 - 1])
        entries[at] = Record(entry.code, operands)
