# The pieces of _core: inline functions that run without the GIL, one job to a file.
