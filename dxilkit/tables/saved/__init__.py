"""Saved scans: one module for each format, each with `write`, `header` and `read`."""
