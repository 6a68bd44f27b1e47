"""The public `Shader`, and the JSON and HTML that describe one."""

from dxilkit.shader.shader import Shader

__all__ = ["Shader"]
