"""Tells formats apart by their first bytes. A format's module is imported only when one of its files is met."""

import re
from importlib import import_module

from dxilkit.sources.byte_stream import ByteStream, Contents
from dxilkit.sources.carver import carve_unknown

_HEAD_BYTES = 4096
# The first match wins. The formats at the end have no magic: their modules check further, and carve what is not theirs.
_MODULES = {
    rb".{257}ustar[ \0]": "tar",
    rb"PK\x03\x04|PK\x05\x06": "zip",
    rb"\x1f\x8b\x08|\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18|\xfd7zXZ\0|BZh[1-9]1AY&SY|\x04\x22\x4d\x18": "compressed",
    rb"SQLite format 3\0": "sqlite",
    rb"RDOC\0\0\0\0": "renderdoc",
    rb"NVSP..\0\0|NVSP.{,3}\Z": "shadermake",
    rb"GDSC[\x01-\x09]\0\0\0": "godot",  # compiled scripts share the magic, with versions from 10 up
    rb"GDPC[\x02-\x0f]\0\0\0": "godot_pack",
    rb"MGFX[\x01-\x1f]|XNB\w[\x04\x05]": "monogame",
    rb"[VFC]SH[\x01-\x1f].{,16}\0": "bgfx",
    rb"[\x01\x02]\0\0\0...\0|\0{8}(?!\0{8})": "unreal",
    rb"[\0-\x0f]...\x78[\x01\x5e\x9c\xda]": "qsb",
    rb"(?:...\0)?...\x0c[\0-\x3f]\0\0\0": "unity",
    rb"[^\0]{1024}|[^\0]{32,}+\Z|\xff\xfe|\xfe\xff|(?:[\t-~]\0){8}|(?:\0[\t-~]){8}": "header",
}
# Files that are carved in case they hold a container, and why they are not expected to.
_OUT_OF_REACH = {
    rb"VK[SLB][\x01-\x08]": "a vkd3d-proton cache holds only SPIR-V and driver data; set VKD3D_SHADER_DUMP_PATH",
    rb"DXVK.{,8}\0": "a DXVK cache holds only pipeline state and translated code; set DXVK_SHADER_DUMP_PATH",
    rb"\x81FOSSILIZEDB": "a Fossilize database holds only Vulkan state and SPIR-V",
    rb"GLSC.\0\0\0": "this Godot cache is from the Compatibility renderer, and holds only OpenGL driver code",
    rb"GDEC..\0\0": "this Godot file is encrypted",
    rb"Unity(?:FS|Web|Raw)\0": "shaders in a Unity bundle are compressed in its assets; scan Library/ShaderCache",
    rb"(?:-==-){4}": "an Unreal IoStore container keeps shaders in compressed groups, mostly Oodle (proprietary)",
    rb"7z\xbc\xaf\x27\x1c": "dxilkit does not unpack 7-Zip archives; unpack it first",
    rb"Rar!\x1a\x07": "dxilkit does not unpack RAR archives; unpack it first",
}

_ROWS = [*_OUT_OF_REACH.items(), *_MODULES.items()]
_ANY_FORMAT = re.compile(b"|".join(b"(%s)" % pattern for pattern, _ in _ROWS), re.DOTALL)


def read_by_content(source: ByteStream) -> Contents:
    match = _ANY_FORMAT.match(source.peek(_HEAD_BYTES))
    if match is None or match.lastindex is None:
        return carve_unknown(source)
    pattern, meaning = _ROWS[match.lastindex - 1]
    if pattern in _OUT_OF_REACH:
        return carve_unknown(source, meaning)
    contents: Contents = import_module(f"dxilkit.sources.packs.{meaning}").read(source)
    return contents
