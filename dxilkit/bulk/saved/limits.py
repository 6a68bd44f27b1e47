"""Caps on saved scans."""

# A row with every opt-in column and the longest Windows path takes about 100 KB as JSON.
MAX_SAVED_LINE_BYTES = 1 << 20
# A spreadsheet's title, or its `sep=;`, takes a line or two above the header.
MAX_TITLE_LINES = 20
