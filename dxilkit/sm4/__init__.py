"""Shader models 4 and 5: what their declarations, RDEF and STAT say."""
