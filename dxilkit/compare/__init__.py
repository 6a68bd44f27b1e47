"""Diffs, gates and the report page, all on scan tables."""
