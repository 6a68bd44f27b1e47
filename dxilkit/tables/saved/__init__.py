"""Saved scans. Each format has a module with `header`, `rows`, the `UNIT` that it numbers, and `text_of` or `write`."""
