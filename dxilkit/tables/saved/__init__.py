"""Saved scans. A format's module has `header`, `rows`, the `UNIT` it numbers, and `text_of` or `write`."""
