# A token stream as lines of text. Few opcodes and operands differ, so disassembly/fxc_code.py is asked once for each.

from dxilkit._native.base cimport *
from dxilkit._native.bitcode.bits cimport word_at
from dxilkit._native.sm4.tokens cimport Operand, instruction_end, precision_of, read_operand, take_extended


cdef inline str operands_text(Decoder* d, bytes code, uint64_t end, form, dict spelled, printer):
    """The operands that the opcode takes, and a comment with their names if they have any."""
    cdef list texts = [], names = []
    cdef Operand operand
    cdef int result_precision = 0
    for is_converted in form.converted:
        if d.position >= end or failed(d):
            break
        read_operand(d, end, &operand)
        result_precision = result_precision if texts else precision_of(&operand)
        key = code[4 * operand.start : 4 * d.position], form.literals, result_precision if is_converted else None
        text, more = spelled.get(key) or spelled.setdefault(key, printer.operand(*key))
        texts.append(text)
        names += more
    return ", ".join(texts) + ("  // " + ", ".join(dict.fromkeys(names)) if names else "")


cdef inline list token_lines(bytes code, printer):
    """`code` has been counted without a fault, and has four spare tokens after it."""
    cdef Decoder d
    cdef dict forms = {}, spelled = {}
    cdef list lines = []
    cdef uint64_t start, end, total = 0 if len(code) < 24 else min(word_at(<uint8_t*>code + 4), len(code) // 4 - 4)
    cdef Py_ssize_t depth = 0, size = 0, most = printer.most_text
    memset(&d, 0, sizeof(Decoder))
    d.data, d.position = code, 2
    while d.position < total and not failed(&d) and size <= most:
        start, end = d.position, instruction_end(&d, total)
        token = word_at(d.data + 4 * start)
        if printer.is_plain[token % SM4_OPCODES]:
            take_extended(&d, end)
            head = code[4 * start : 4 * d.position]
            form = forms.get(head) or forms.setdefault(head, printer.form(head))
            depth = max(depth - <Py_ssize_t>form.closes, 0)
            line = "  " * depth + form.text + operands_text(&d, code, end, form, spelled, printer)
            depth += <Py_ssize_t>form.opens
        else:
            line = "  " * depth + printer.whole(code[4 * start : 4 * end], 4 * start)
        lines.append(line)
        d.position, size = end, size + len(line)
    return lines
