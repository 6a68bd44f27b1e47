"""Specialising a compiled shader for what is known of its textures."""
