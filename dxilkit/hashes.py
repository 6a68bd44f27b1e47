"""The hashes that people look shaders up by, each spelled as the tool that uses it names its files."""

from dxilkit.native import Batch


def lookup_hashes(batch: Batch) -> dict[str, list[str | None]]:
    """A list for each kind, with an item for each input."""
    rows = batch.tables["hashes"]

    def digests(name: str) -> list[str | None]:
        return [
            words.tobytes().hex() if has else None for words, has in zip(rows[name], rows[f"has_{name}"], strict=True)
        ]

    return {
        "digest": digests("digest"),
        "shader_hash": digests("shader_hash"),
        "vkd3d_proton": [f"{number:016x}" for number in rows["vkd3d_proton"].tolist()],
        "migoto": [f"{number:016x}" for number in rows["migoto"].tolist()],
        "reshade": [f"0x{number:08X}" for number in rows["reshade"].tolist()],
    }
