# LLVM 3.7 bitcode, from bits to instruction rows.
