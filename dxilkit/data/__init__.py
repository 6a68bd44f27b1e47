"""Tables of facts: the opcodes of each instruction set, shader flags, and the layouts of debug information."""
