"""The text of `dxc -dumpbin`: a header of comments, then the module with a comment on each operation."""
