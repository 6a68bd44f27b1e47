"""The DXBC container and its parts, one module for each. `schema` has what their layouts are declared with."""
