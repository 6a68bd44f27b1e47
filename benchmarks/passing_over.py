"""What a file that is no shader costs a scan, against opening it and reading its first block.

Without a folder, each kind of file is made up. Media is known by its start. Any other file must be searched to its end,
so its cost grows with its size.
"""

import argparse
import os
import random
import tempfile
import time
from pathlib import Path

from harness import best_times, show_ratio

import dxilkit
from dxilkit.sources.files import walk

FILES = 1000  # of each kind; Windows allows a file 1,023 links
BLOCK = 4096
NOISE = random.Random(0).randbytes(1 << 20)
KINDS = {
    "sky.png": b"\x89PNG\r\n\x1a\n" + NOISE[:30_000],
    "rock.dds": b"DDS |\0\0\0" + NOISE,
    "step.ogg": b"OggS\0\2" + NOISE[:200_000],
    "mesh.dat": b"MESH\0\0" + NOISE[:4000],
    "large_mesh.dat": b"MESH\0\0" + NOISE[:64_000],
    "sky.png.meta": b"fileFormatVersion: 2\nguid: 0f8fad5bd9cb469fa16570867728950e\n" + b"  mipMapMode: 0\n" * 60,
    "level.json": b'{"name": "crate", "position": [18.5, 0.25, -44.0], "static": true},\n' * 60,
    "lit.hlsl": b"float4 main(float2 uv : TEXCOORD) : SV_Target { return colour.Sample(linear, uv) * 0.8; }\n" * 45,
}


def open_and_read(paths: list[str]) -> None:
    for path in paths:
        with open(path, "rb") as file:
            file.read(BLOCK)


def measure(title: str, folder: Path) -> None:
    paths = [file.path for file in walk([folder]) if os.path.isfile(file.path)]
    if not paths:
        raise SystemExit(f"{folder}: no files are below it")
    contenders = {"open": lambda: open_and_read(paths), "scan": lambda: dxilkit.scan(folder, jobs=1)}
    times = best_times(contenders, rounds=7, clock=time.process_time)
    title = f"{title}, {times['scan'] / len(paths) * 1e6:.0f} µs a file"
    show_ratio(title, times["scan"], times["open"], "opening and reading a block")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="of a game's files")
    if given := parser.parse_args().folder:
        return measure(str(given), given)
    with tempfile.TemporaryDirectory() as scratch:
        for name, data in KINDS.items():
            (folder := Path(scratch, name)).mkdir()
            (first := folder / name).write_bytes(data)
            for number in range(1, FILES):
                (folder / f"{number}{name}").hardlink_to(first)
            measure(f"{name} of {len(data):,} bytes", folder)
        measure("all of these", Path(scratch))


if __name__ == "__main__":
    main()
