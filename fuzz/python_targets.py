"""Atheris targets for the parsers that are written in Python. run.py starts this with a sanitized `_core`.

Any exception but a `dxilkit.Error` is a finding. One input is kept for each place that raises, and the run goes on.
"""

# ruff: noqa: E402
import json
import random
import struct
import sys
import tempfile
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from unittest import mock

import atheris
from atheris.import_hook import HookManager

TARGET = sys.argv[1]
# The hook stays, so that each module is instrumented when it is first needed. Tracing comparisons is slow, and pays
# only for the magic numbers of packs. Native coverage alone guides `printers`.
if TARGET != "printers":
    HookManager({"dxilkit"}, set(), enable_loader_override=True, trace_dataflow=TARGET == "packs").__enter__()

import record_script
from native import bitstream
from sources.test_damage import read_io_store
from support import fixture_bytes, join_parts, split_parts

import dxilkit
from dxilkit.checks.verdicts import check_shader
from dxilkit.shader.document import as_json
from dxilkit.sources.reader import read_buffer

_PROGRAM_HEADER = 24


def read_pack(data: bytes) -> None:
    if data.startswith(b"-==-", 4):
        with tempfile.TemporaryDirectory() as folder:
            read_io_store(data, Path(folder))
    for _ in read_buffer(data):
        pass


def print_shader(data: bytes) -> None:
    with suppress(dxilkit.Error):
        shader = dxilkit.load(record_script.encode(data[4:]) if data.startswith(b"RECS") else data)
        shader.disassemble(readable=len(data) % 4 == 0)


def use_shader(data: bytes) -> None:
    with suppress(dxilkit.Error):
        shader = dxilkit.load(data)
        for use in (_describe, _cost, check_shader, dxilkit.Shader.disassemble, _list_readably, _fold, _link, _emit):
            with suppress(dxilkit.Error):
                use(shader)


def _describe(shader: dxilkit.Shader) -> None:
    json.dumps(shader.to_dict(), allow_nan=False)


def _cost(shader: dxilkit.Shader) -> None:
    json.dumps(as_json(shader.cost), allow_nan=False)


def _list_readably(shader: dxilkit.Shader) -> None:
    shader.disassemble(readable=True)


def _fold(shader: dxilkit.Shader) -> None:
    shader.fold(colors={"t0": "1,0,0,1"})


def _link(shader: dxilkit.Shader) -> None:
    partners = {"pixel": "arrays.vs", "hull": "chain.ds", "domain": "chain.hs", "geometry": "chain.vs"}
    dxilkit.link([shader, _partner(partners.get(shader.stage, "arrays.ps_nothing"))])


@cache
def _partner(name: str) -> dxilkit.Shader:
    return dxilkit.Shader(fixture_bytes(f"link/{name}_dxc16.dxil"))


def _emit(shader: dxilkit.Shader) -> None:
    for emit in (dxilkit.emit_header, dxilkit.emit_root_signature, dxilkit.emit_input_layout):
        with suppress(dxilkit.Error):
            emit([shader])


def mutate_part(data: bytes, most: int, seed: int) -> bytes:
    """Mutate one part and keep the container whole, so that the part's own parser is reached."""
    chance = random.Random(seed)
    try:
        parts = split_parts(data)
        at = chance.randrange(len(parts))
        name, content = parts[at]
        parts[at] = name, _mutate_records(content, chance) if _has_bitcode(content) else _mutate_bytes(content)
    except (struct.error, ValueError, IndexError, RecursionError, MemoryError):  # it is damaged already
        return atheris.Mutate(data, most)
    return join_parts(parts)[:most]


def _has_bitcode(content: bytes) -> bool:
    return content.startswith(bitstream.MAGIC, _PROGRAM_HEADER)


def _mutate_bytes(content: bytes) -> bytes:
    return atheris.Mutate(content or b"\0", len(content) + 16)


def _mutate_records(program: bytes, chance: random.Random) -> bytes:
    module = bitstream.read(program[_PROGRAM_HEADER:])
    for _ in range(chance.choice([1, 1, 2, 3])):
        bitstream.mutate(module, chance)
    bitcode = bitstream.write(module)
    return program[: _PROGRAM_HEADER - 4] + struct.pack("<I", len(bitcode)) + bitcode


def keeping_findings(target: Callable[[bytes], None], folder: Path) -> Callable[[bytes], None]:
    def run(data: bytes) -> None:
        try:
            target(data)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            place = [frame for frame in frames if "dxilkit" in frame.filename or frame is frames[0]][-1]
            path = folder / f"crash-{type(error).__name__}-{Path(place.filename).stem}-{place.lineno}"
            if not path.exists():
                path.write_bytes(data)
                traceback.print_exception(error)

    return run


def reporting_edges_once(target: Callable[[bytes], None]) -> Callable[[bytes], None]:
    """Each call of Atheris's tracer allocates, which is slow under AddressSanitizer. A set collects the edges first."""

    def run(data: bytes) -> None:
        edges: set[int] = set()
        with mock.patch.object(atheris, "_trace_branch", edges.add):
            target(data)
        for edge in edges:
            atheris._trace_branch(edge)

    return run


TARGETS = {
    "printers": print_shader,
    "shaders": reporting_edges_once(use_shader),
    "pdbs": reporting_edges_once(use_shader),
    "packs": read_pack,
}

if __name__ == "__main__":
    target = keeping_findings(TARGETS[TARGET], Path(sys.argv[2]))
    options = {"custom_mutator": mutate_part} if TARGET == "shaders" else {}
    atheris.Setup([sys.argv[0], *sys.argv[3:]], target, **options)
    atheris.Fuzz()
