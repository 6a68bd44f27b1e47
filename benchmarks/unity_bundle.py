"""Getting the containers out of an LZ4 Unity bundle, against UnityPy.

python benchmarks/unity_bundle.py BUNDLE [--python PYTHON]

BUNDLE is any bundle built for Windows with ChunkBasedCompression; a player's data.unity3d will do. PYTHON has UnityPy,
if this one has not. Each side runs in its own process, and is timed after its imports.
"""

import argparse
import hashlib
import json
import struct
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from time import process_time

from harness import best_times

GOAL = 5
SHADER, COMPUTE_SHADER, RAY_TRACING_SHADER, DIRECT3D_11 = 48, 72, 825902497, 4


def with_dxilkit(bundle: str) -> list[bytes]:
    from dxilkit.sources.items import Found
    from dxilkit.sources.reader import read_path

    return [item.data for item in read_path(bundle) if isinstance(item, Found)]


def with_unitypy(bundle: str) -> list[bytes]:
    import lz4.block
    import UnityPy

    found: list[bytes] = []
    for entry in UnityPy.load(bundle).objects:
        if entry.class_id in (COMPUTE_SHADER, RAY_TRACING_SHADER):
            found += carved(bytes(entry.get_raw_data()))
        elif entry.class_id == SHADER:
            shader = entry.read_typetree()
            blob = bytes(shader["compressedBlob"])
            tables = (shader[name] for name in ("platforms", "offsets", "compressedLengths", "decompressedLengths"))
            for platform, *lists in zip(*tables, strict=True):
                segments = zip(*lists, strict=True) if isinstance(lists[0], list) else [lists]
                for at, stored, plain in segments if platform == DIRECT3D_11 else ():
                    found += carved(lz4.block.decompress(blob[at : at + stored], plain))
    return found


def carved(data: bytes) -> Iterator[bytes]:
    at = 0
    while (at := data.find(b"DXBC", at)) >= 0:
        version, size = struct.unpack_from("<II", data, at + 20)
        if version == 1:
            yield data[at : at + size]
        at += size if version == 1 else 4


READERS = {"dxilkit": with_dxilkit, "UnityPy": with_unitypy}


def report(reader: str, bundle: str) -> None:
    hashes = sorted(hashlib.sha256(data).hexdigest() for data in READERS[reader](bundle))
    print(json.dumps([best_times({reader: lambda: READERS[reader](bundle)}, 3, process_time)[reader], hashes]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--only", choices=READERS, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.only:
        report(args.only, str(args.bundle))
        return
    runs = {reader: [] for reader in READERS}
    for _ in range(3):
        for reader, python in zip(READERS, (sys.executable, args.python), strict=True):
            runs[reader].append(json.loads(subprocess.check_output([python, __file__, args.bundle, "--only", reader])))
    (ours, found), (theirs, expected) = map(min, runs.values())
    if not found or found != expected:
        sys.exit(
            f"dxilkit found {len(found):,} containers and UnityPy {len(expected):,}; both must find the same, and some"
        )
    verdict = "met" if theirs >= GOAL * ours else "MISSED"
    print(f"the same {len(found):,} containers in {ours * 1e3:.1f} ms, and by UnityPy in {theirs * 1e3:.1f} ms")
    print(f"{theirs / ours:.1f} × as fast  (goal {GOAL} ×: {verdict})")


if __name__ == "__main__":
    main()
