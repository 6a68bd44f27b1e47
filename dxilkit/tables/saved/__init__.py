"""Saved scans. A format's module has `header`, `rows` or `chunks`, the `UNIT` it numbers, and `text_of` or `write`."""
