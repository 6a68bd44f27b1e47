"""The DXBC container and its parts, one module for each."""
