"""An editable module, and the bitcode writer for it."""
