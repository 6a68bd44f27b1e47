"""Textures, sound and video, which are most of a game, and are not searched when met in a folder or a pack."""

import re

HEAD_BYTES = 32
REASON = "this is a texture, a sound or a video, and was not searched"

# Unity and Unreal keep bulk data in these, with no header.
_RAW = frozenset({"ress", "resource", "ubulk", "uptnl"})
_SUFFIXES = _RAW | {
    "png", "jpg", "jpeg", "gif", "webp", "dds", "ktx", "ktx2", "exr", "hdr", "psd", "tif", "tiff", "bmp", "ctex",
    "wav", "ogg", "mp3", "flac", "wem", "bnk", "bank", "fsb", "mp4", "m4a", "mov", "webm", "avi", "bik", "bk2",
}  # fmt: skip
_MAGIC = re.compile(
    rb"\x89PNG|\xff[\xd8\xf2\xf3\xfa\xfb]|GIF8|RIFF|DDS |\xabKTX|v/1\x01|#\?R|8BPS|II\*\0|MM\0\*|BM....\0|GST2"
    rb"|OggS|ID3|fLaC|BKHD|FSB5|....ftyp|\x1aE\xdf\xa3|BIK|KB2",
    re.DOTALL,
)


def has_media_name(name: str) -> bool:
    return name.rpartition(".")[2].lower() in _SUFFIXES


def is_raw_media(name: str) -> bool:
    return name.rpartition(".")[2].lower() in _RAW


def is_media(name: str, head: bytes) -> bool:
    """The name and the first bytes must agree."""
    return has_media_name(name) and bool(_MAGIC.match(head) or is_raw_media(name))
