"""Many shaders at once: finding containers in files and packs, scanning them, and writing tables."""
