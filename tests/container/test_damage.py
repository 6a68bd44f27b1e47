"""Whatever the damage, a part gives a result that JSON can hold, or an error of one line."""

import gc
import json
import random

import pytest
from container.building import load, mutations, part, pdb_container, pdb_info, words
from container.tokens import CBUFFER, COMPUTE, INPUT, RESOURCE, TEMP, TGSM, op, register, scene, shader
from support import fixture_bytes

from dxilkit.container import schema
from dxilkit.container.build_info import parse_pdb_info, parse_source_info
from dxilkit.container.container import read_container
from dxilkit.container.identity import parse_compiler_version, parse_debug_name
from dxilkit.container.part import PartStream
from dxilkit.container.program import parse_program
from dxilkit.container.psv import parse_psv, rebuild_psv
from dxilkit.container.rdat import parse_rdat
from dxilkit.container.root_signature import parse_root_signature
from dxilkit.container.root_signature_text import root_signature_text
from dxilkit.container.signatures import parse_signature
from dxilkit.container.statistics import parse_statistics
from dxilkit.counts import profile as profile_of
from dxilkit.errors import InputError, Salvage
from dxilkit.reflection import sm4
from dxilkit.reflection.rdef import parse_rdef
from dxilkit.reflection.sm4 import declared_interpolations
from dxilkit.shader.document import as_json

ROUNDS = 400
TOKENS = shader(
    op(89, register(CBUFFER, 0, 3, 4), 2, 7),
    op(88, register(RESOURCE, 1), 0x5555, controls=3 << 11),
    op(98, register(INPUT, 1), controls=2 << 11),
    op(160, register(TGSM, 0), 4, 4),
    [53, 4, 0, 0],
    op(155, 8, 8, 1),
    op(0, register(TEMP, 0), register(CBUFFER, 0, (1, register(TEMP, 1))), register(INPUT, 1)),
    stage=COMPUTE,
)


def read_and_rebuild_psv(found):
    return rebuild_psv(found, parse_psv(found))


def read_tokens(found):
    container = read_container(found.data, found.origin)
    interpolations = declared_interpolations(container.program) if container.program else {}
    return (
        sm4.resources(container, Salvage(found.origin)),
        container.program and sm4.properties(container.program),
        tuple(interpolations),
    )


def count_tokens(found):
    profile = profile_of(found.data, found.origin)
    assert profile is None or min(profile.counters.values()) >= 0


def stored(name, part_name):
    return load(name).part(part_name)


CASES = [
    (lambda found: read_container(found.data, found.origin).parts, part("container", fixture_bytes("odd/shipped.rts"))),
    (parse_program, stored("odd/shipped.dxil", "DXIL")._replace(data=words(0x60, 8, 0x4C495844, 0x100, 16, 8, 0, 0))),
    (parse_statistics, part("STAT", bytes(148))),
    (parse_signature, stored("features/gs_streams.gs.dxil", "OSG1")),
    (read_and_rebuild_psv, stored("features/gs_streams.gs.dxil", "PSV0")),
    (read_and_rebuild_psv, stored("features/tess_terrain.hs.dxil", "PSV0")),
    (read_and_rebuild_psv, stored("features/vs_stereo.vs.dxil", "PSV0")),
    (parse_rdat, stored("features/lib_ray_pipeline.lib.dxil", "RDAT")),
    (parse_rdat, stored("features/lib_work_graph.lib.dxil", "RDAT")),
    (lambda found: root_signature_text(parse_root_signature(found)), stored("odd/shipped.rts", "RTS0")),
    (parse_source_info, stored("odd/from_pdb.dxil", "SRCI")),
    (parse_compiler_version, stored("odd/from_pdb.dxil", "VERS")),
    (parse_debug_name, stored("odd/from_pdb.dxil", "ILDN")),
    (parse_pdb_info, pdb_info(method=0)),
    (lambda found: pdb_container(found.data, found.origin), part("PDB", fixture_bytes("odd/slim.pdb"))),
    (parse_rdef, part("RDEF", scene(0x40))),
    (parse_rdef, part("RDEF", scene(0x51))),
    (read_tokens, part("declarations", TOKENS)),
    (count_tokens, part("instructions", TOKENS)),
]


@pytest.mark.parametrize(("read", "whole"), CASES, ids=[whole.name for _, whole in CASES])
def test_damage_gives_a_result_or_an_error(read, whole):
    read(whole)
    refused = 0
    for data in mutations(whole.data, random.Random(3), ROUNDS):
        try:
            json.dumps(as_json(read(whole._replace(data=data))), allow_nan=False)
        except InputError as error:
            assert (error.path, "\n" in error.reason) == (whole.origin.path, False)
            refused += 1
    assert 0 < refused < ROUNDS


def outcomes(read, whole):
    for data in [whole.data, *mutations(whole.data, random.Random(4), ROUNDS // 2)]:
        try:
            yield repr(read(whole._replace(data=data)))
        except InputError as error:
            yield str(error)


def test_compiled_schemas_read_what_interpreted_ones_do(monkeypatch):
    """Every record must compile, also those that no case reaches."""
    for read, whole in CASES:
        read(whole)
    records = [found for found in gc.get_objects() if type(found) is schema.Record]
    monkeypatch.setattr(schema, "USES_BEFORE_COMPILING", -1)
    results = []
    for prepare in (lambda struct: struct, lambda struct: struct.compile()):
        for record in records:
            monkeypatch.setattr(record, "_parser", prepare(record.subcon))
        results.append([list(outcomes(read, whole)) for read, whole in CASES])
    assert results[0] == results[1]


@pytest.mark.parametrize(("read", "whole"), CASES, ids=[whole.name for _, whole in CASES])
def test_parsing_leaves_no_cycle_to_hold_the_data(read, whole):
    read = parse_psv if read is read_and_rebuild_psv else read
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        read(whole)
        gc.collect()
        assert not [found for found in gc.garbage if isinstance(found, PartStream)]
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
