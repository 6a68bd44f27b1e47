"""An LLVM 3.7 module. Nothing here knows about DXIL."""
