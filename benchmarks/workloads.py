"""What the benchmarks run on: the folder that the user names, and many files or large packs made from its shaders.

This module does not import dxilkit until it must, since a child's peak memory starts from its parent's.
"""

import argparse
import compileall
import os
import shutil
import struct
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from harness import DEFAULT_SHADERS

FILES_PER_FOLDER = 1000
DIGEST = slice(4, 20)


def command_line(summary: str | None, folder: Path = DEFAULT_SHADERS, **counts: int) -> argparse.ArgumentParser:
    """A parser that takes a folder of shaders, and an option for each of `counts`."""
    parser = argparse.ArgumentParser(description=summary, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, default=folder, help="of shaders (default: %(default)s)")
    for name, default in counts.items():
        parser.add_argument(f"--{name}", type=int, default=default, metavar="N", help="(default: %(default)s)")
    return parser


def precompile() -> None:
    """Compile dxilkit's modules, as installing it does, so that start-up is what a user sees."""
    compileall.compile_dir(Path(find_spec("dxilkit").origin).parent, quiet=1)


def distinct_shaders(folder: Path) -> Iterator[Any]:
    """Each shader with code below a folder, in a pack or not, once."""
    import dxilkit

    seen = set()
    for shader in dxilkit.load_all(folder, on_error=lambda _: None):
        if shader._container.program and shader.data not in seen:
            seen.add(shader.data)
            yield shader
    if not seen:
        raise SystemExit(f"{folder}: no shaders are below it")


def flush_writes() -> None:
    """Write out what is cached, where the system can, so that it does not slow what is timed next."""
    if hasattr(os, "sync"):
        os.sync()


def make_files(shaders: list[Path], count: int, folder: Path, copies: bool = False) -> list[str]:
    """Repeats are hard links, so that all of it stays in the system's file cache and the disk is not what is timed."""
    paths: list[str] = []
    for number, shader in enumerate(islice(cycle(shaders), count)):
        path = folder / f"{number // FILES_PER_FOLDER:04}" / f"{number:07}_{shader.name}"
        path.parent.mkdir(parents=True, exist_ok=True)
        if number < len(shaders) or copies:
            shutil.copyfile(shader, path)
        else:
            os.link(paths[number % len(shaders)], path)
        paths.append(str(path))
    flush_writes()
    return paths


def write_pack(path: Path, shaders: list[Path], count: int, magic: bytes = b"NVSP") -> None:
    """A ShaderMake blob, or with another magic a pack that must be carved. No two copies have the same hash."""
    path.parent.mkdir(exist_ok=True)
    contents = [bytearray(shader.read_bytes()) for shader in shaders]
    with path.open("wb") as pack:
        pack.write(magic)
        for number, data in enumerate(islice(cycle(contents), count)):
            name, data[DIGEST] = b"QUALITY=%d PERMUTATION=%d" % (number % 4, number), number.to_bytes(16)
            pack.writelines([struct.pack("<II", len(name), len(data)), name, data])
        os.fsync(pack.fileno())


def write_ten_packs(folder: Path, shaders: list[Path], count: int) -> None:
    """`0.bin` has a tenth of the shaders, and nine hard links to it give the rest."""
    write_pack(folder / "0.bin", shaders, count // 10)
    for number in range(1, 10):
        os.link(folder / "0.bin", folder / f"{number}.bin")
