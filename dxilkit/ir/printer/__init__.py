"""A module as the text that LLVM 3.7 prints."""
