"""Saved scans: one module for each format, each with `write`, `header`, `read`, and the `UNIT` that it numbers."""
