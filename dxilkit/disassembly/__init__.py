"""The text of `dxc -dumpbin`, and in `fxc_*` that of `fxc /dumpbin`: a header of comments, then the code."""
