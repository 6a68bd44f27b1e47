"""Getting the containers out of an LZ4 Unity bundle, against UnityPy.

Any bundle built for Windows with ChunkBasedCompression will do, such as a player's data.unity3d. Given a folder of
shaders instead, this makes up a bundle, which only dxilkit reads. Each side runs in its own process, and is timed after
its imports.
"""

import argparse
import hashlib
import json
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from time import process_time

from harness import DEFAULT_SHADERS, ROOT, best_times, leave_out, shader_files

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


def made_up_bundle(shaders: list[Path]) -> bytes:
    sys.path.append(str(ROOT / "tests"))
    from sources.building_engines import unity_assets, unity_bundle, unity_shader

    objects = [(SHADER, unity_shader(path.stem, {DIRECT3D_11: [[path.read_bytes()]]})) for path in shaders]
    return unity_bundle({"CAB-1": unity_assets(objects)})


def compare(bundle: Path, pythons: dict[str, str]) -> None:
    runs = {reader: [] for reader in pythons}
    for _ in range(3):
        for reader, python in pythons.items():
            runs[reader].append(json.loads(subprocess.check_output([python, __file__, bundle, "--only", reader])))
    (ours, found), *others = map(min, runs.values())
    print(f"dxilkit: {len(found):,} containers in {ours * 1e3:.1f} ms")
    for theirs, expected in others:
        if not found or found != expected:
            sys.exit(f"UnityPy found {len(expected):,} containers; both must find the same, and some")
        print(f"UnityPy: the same in {theirs * 1e3:.1f} ms, so dxilkit is {theirs / ours:.1f} × as fast")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", nargs="?", type=Path, default=DEFAULT_SHADERS, help="or a folder of shaders")
    parser.add_argument("--python", default=sys.executable, help="a Python that has UnityPy")
    parser.add_argument("--only", choices=READERS, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.only:
        return report(args.only, str(args.bundle))
    bundle, pythons = args.bundle, {"dxilkit": sys.executable}
    with tempfile.TemporaryDirectory() as scratch:
        if args.bundle.is_dir():
            leave_out("UnityPy", "needs a real bundle")
            (bundle := Path(scratch, "shaders.bundle")).write_bytes(made_up_bundle(shader_files(args.bundle)))
        elif subprocess.run([args.python, "-c", "import UnityPy"], capture_output=True, check=False).returncode:
            leave_out("UnityPy", f"{args.python} cannot import")
        else:
            pythons["UnityPy"] = args.python
        compare(bundle, pythons)


if __name__ == "__main__":
    main()
