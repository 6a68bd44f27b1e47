"""What DXIL adds to an LLVM module: resources, signatures, entry points and type annotations."""
