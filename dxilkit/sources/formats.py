"""Tells formats apart, nearly all by their first bytes. A format's module is imported only when it is met."""

import os
import re
from importlib import import_module

from dxilkit.sources.byte_stream import ByteStream, Contents
from dxilkit.sources.carver import carve_unknown
from dxilkit.sources.items import OUT_OF_REACH, Skipped

HEAD_BYTES = 4096
TEXT = "header"  # the module that searches text for containers
_LEAST_TEXT, _TEXT_WITHIN = 32, 1024
# The first match wins. The formats at the end have no magic: their modules check further, and carve what is not theirs.
_MODULES = {
    rb".{257}ustar[ \0]": "tar",
    rb"PK\x03\x04|PK\x05\x06": "zip",
    rb"\x1f\x8b\x08|\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18|\xfd7zXZ\0|BZh[1-9]1AY&SY|\x04\x22\x4d\x18": "compressed",
    rb"SQLite format 3\0|\x37\x7f\x06[\x82\x83]": "sqlite",
    rb"RDOC\0\0\0\0": "renderdoc",
    rb"NVSP..\0\0|NVSP.{,3}\Z": "shadermake",
    rb"GDSC[\x01-\x09]\0\0\0": "godot",  # compiled scripts share the magic, with versions from 10 up
    rb"GDPC[\x02-\x0f]\0\0\0|MZ.{,62}\0": "godot_pack",
    rb"MGFX[\x01-\x1f]|KNIF[\x01-\x1f]\0|XNB\w[\x04\x05]": "monogame",
    rb"[VFC]SH[\x01-\x1f].{,16}\0": "bgfx",
    rb"vcs2.\0\0\0": "source2",
    rb"UnityFS\0": "unity_bundle",
    rb".{8}\0\0\0[\x09-\x1f].{4}[\0\1]\0\0\0(?:.{28})?\d{1,4}\.\d+\.\d": "unity_assets",
    rb"(?:-==-){4}": "unreal_io_store",
    rb"BMSG..\0\0|\xc1\x83\x2a\x9e": "unreal_asset",
    rb"VERSION.\0\0\0": TEXT,  # the cache of the Heaps engine, which is base64 between binary sizes
    rb"\0{8}(?!\0{4}).{4}\0{4}.{4}\0{4}[\0-\x24]": "unreal_pak",
    rb"[\x01\x02]\0\0\0...\0": "unreal",
    rb"[\0-\x0f]...\x78[\x01\x5e\x9c\xda]": "qsb",
    rb"(?:...\0)?...\x0c[\0-\x3f]\0\0\0": "unity",
    rb"\xff\xfe|\xfe\xff|(?:[\t-~]\0){8}|(?:\0[\t-~]){8}": TEXT,
}
# Files of these kinds seldom hold shaders, so a module that sees a sign of some says so itself.
_FOR_ANY_FILES = ("tar", "zip", "compressed", "sqlite", "godot_pack", TEXT)
# Files that are carved in case they hold a container, and why they are not expected to.
_NOTES = {
    rb"VK[SLB][\x01-\x08]": "a vkd3d-proton cache holds only SPIR-V and driver data; set VKD3D_SHADER_DUMP_PATH",
    rb"DXVK.{,8}\0": "a DXVK cache holds only pipeline state and translated code; set DXVK_SHADER_DUMP_PATH",
    rb"\x81FOSSILIZEDB": "a Fossilize database holds only Vulkan state and SPIR-V",
    rb"GLSC.\0\0\0": "this Godot cache is from the Compatibility renderer, and holds only OpenGL driver code",
    rb"GDEC..\0\0": "this Godot file is encrypted",
    rb"Unity(?:Web|Raw)\0": OUT_OF_REACH + "this bundle is from before Unity 5.3, whose layout dxilkit does not know",
    rb"7z\xbc\xaf\x27\x1c": "dxilkit does not unpack 7-Zip archives; unpack it first",
    rb"Rar!\x1a\x07": "dxilkit does not unpack RAR archives; unpack it first",
}
_ROWS = [*_NOTES.items(), *_MODULES.items()]
# A group that follows its pattern, unlike one around it, lets a wrong first byte be passed at once.
_ANY_FORMAT = re.compile(b"|".join(b"(?:%s)()" % pattern for pattern, _ in _ROWS), re.DOTALL)

# Unreal's files can start with any bytes, so their suffix decides unless a sure magic matches.
_BY_SUFFIX = {"uexp": "unreal_asset", "uasset": "unreal_asset", "umap": "unreal_asset", "pak": "unreal_pak"}
_WITHOUT_MAGIC = (None, "unreal", "qsb", "unity", TEXT)
_GLOBAL_CACHE = "globalshadercache"
_SOURCE_2 = re.compile(r"_(pc|pcgl|vulkan)_\d\d_\w+\.vcs$")
_IO_STORE_DATA = re.compile(r"(?i)(_s\d+)?\.ucas$")


def format_of(name: str, head: bytes) -> str | None:
    """The module that reads a file with this name and start, or a note on it."""
    match = _ANY_FORMAT.match(head)
    meaning = _ROWS[match.lastindex - 1][1] if match and match.lastindex else None
    if meaning is None and len(head) >= _LEAST_TEXT and head.find(0, 0, _TEXT_WITHIN) < 0:
        meaning = TEXT
    return (_by_name(name) or meaning) if meaning in _WITHOUT_MAGIC else meaning


def _by_name(name: str) -> str | None:
    name = name.lower()
    suffix = name.rpartition(".")[2]
    if suffix == "bin" and _GLOBAL_CACHE in os.path.basename(name):
        return "unreal_asset"
    if suffix == "ucas":
        return "an Unreal .ucas holds only blocks; scan it in a folder with the .utoc file that lists them"
    return "source2" if suffix == "vcs" and _SOURCE_2.search(name) else _BY_SUFFIX.get(suffix)


def is_unreal_asset(name: str) -> bool:
    return _by_name(name) == "unreal_asset"


def read_by_content(source: ByteStream) -> Contents:
    path, member, _ = source.origin
    if not source.depth and (stem := _IO_STORE_DATA.sub("", path)) != path and os.path.isfile(f"{stem}.utoc"):
        return iter([Skipped(source.origin, "this .ucas is read through the .utoc file beside it", known=False)])
    meaning = format_of(member or path, source.peek(HEAD_BYTES))
    if meaning not in _MODULES.values():
        return carve_unknown(source, meaning)
    if meaning not in _FOR_ANY_FILES:
        source.expect_shaders()
    contents: Contents = import_module(f"dxilkit.sources.packs.{meaning}").read(source)
    return contents
