"""From a file, stream or buffer to the containers in it. Start at `reader`; `packs` has a module for each format."""
