"""Textures, sound and video, which are most of a game, and are not searched when met in a folder or a pack."""

HEAD_BYTES = 32
REASON = "this is a texture, a sound or a video, and was not searched"

# Unity and Unreal keep bulk data in these, with no header.
_RAW = frozenset({"ress", "resource", "ubulk", "uptnl"})
_SUFFIXES = _RAW | {
    "png", "jpg", "jpeg", "gif", "webp", "dds", "ktx", "ktx2", "exr", "hdr", "psd", "tif", "tiff", "bmp", "ctex",
    "wav", "ogg", "mp3", "flac", "wem", "bnk", "bank", "fsb", "mp4", "m4a", "mov", "webm", "avi", "bik", "bk2",
}  # fmt: skip
_MAGICS = (
    b"\x89PNG", b"\xff\xd8", b"GIF8", b"RIFF", b"DDS ", b"\xabKTX", b"v/1\x01", b"#?R", b"8BPS", b"II*\0", b"MM\0*",
    b"BM", b"GST2", b"OggS", b"ID3", b"\xff\xfb", b"\xff\xf3", b"fLaC", b"BKHD", b"FSB5", b"\x1aE\xdf\xa3",
    b"BIK", b"KB2",
)  # fmt: skip


def has_media_name(name: str) -> bool:
    return name.rpartition(".")[2].lower() in _SUFFIXES


def is_raw_media(name: str) -> bool:
    return name.rpartition(".")[2].lower() in _RAW


def is_media(name: str, head: bytes) -> bool:
    """Whether a file is a texture, a sound or a video, by both its suffix and its first bytes."""
    return has_media_name(name) and (head.startswith(_MAGICS) or head.startswith(b"ftyp", 4) or is_raw_media(name))
