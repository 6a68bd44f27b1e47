"""A scan's rows: their columns, saved scans and queries."""
