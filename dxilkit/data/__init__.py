"""Every fact about an opcode, in one table for each instruction set."""
