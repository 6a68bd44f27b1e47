import inspect
import struct
import sys

import pytest
from container.building import NULL, load, pdb, pdb_container, pdb_info, words
from support import fixture_bytes, join_parts, split_parts

from dxilkit.container.build_info import parse_pdb_info, read_build_info
from dxilkit.container.container import read_container
from dxilkit.container.pdb import PdbFinder, embedded_pdb, find_pdb
from dxilkit.errors import FormatError, LimitError, Origin, UnsupportedError, UsageError

DEBUG = fixture_bytes("odd/from_pdb.dxil")
PDB = fixture_bytes("odd/shipped.pdb")
SHADER = load("odd/shipped.dxil")
OTHER_BUILD = pdb(join_parts([(b"HASH", words(0) + b"x" * 16)]), b"x" * 16)


def without(*names, extra=()):
    return read_container(join_parts([*(pair for pair in split_parts(SHADER.data) if pair[0] not in names), *extra]))


def test_the_container_of_a_pdb():
    assert pdb_container(PDB, Origin()) == DEBUG


@pytest.mark.parametrize("block_size", [512, 4096])
def test_blocks_need_not_be_in_order(block_size):
    assert pdb_container(pdb(DEBUG, bytes(16), block_size), Origin()) == DEBUG


@pytest.mark.parametrize("stream", [b"", b"symbols"])
def test_the_pdb_of_another_program_is_named_as_that(stream):
    with pytest.raises(UnsupportedError, match="holds no shader container"):
        pdb_container(pdb(stream, bytes(16)), Origin())


@pytest.mark.parametrize(("name", "option"), [("shipped", "-Zi"), ("slim", "-Zs")])
def test_a_pdb_holds_its_source_and_arguments(name, option):
    info = read_build_info(read_container(pdb_container(fixture_bytes(f"odd/{name}.pdb"), Origin())))
    assert (info.entry, info.profile, option in info.arguments) == ("main", "ps_6_0", True)
    assert info.sources == (("ps_root_signature.hlsl", fixture_bytes("features/ps_root_signature.hlsl").decode()),)
    assert read_build_info(SHADER) is None


@pytest.mark.parametrize("method", [0, 1])
def test_pdbi(method):
    assert parse_pdb_info(pdb_info(method)) == (
        ("-D", "X=1", "-T", "lib_6_3", "a.hlsl"), ("X=1",), None, "lib_6_3", (("a.hlsl", "void f() {}"),), ("lib",),
    )  # fmt: skip


def test_sources_unpack_only_to_their_stated_size():
    with pytest.raises(FormatError, match="stated 10 bytes"):
        parse_pdb_info(pdb_info(claimed=10))
    with pytest.raises(LimitError):
        parse_pdb_info(pdb_info(claimed=NULL))


def test_a_pdb_in_the_private_part():
    assert embedded_pdb(without(extra=[(b"PRIV", PDB)])).data == DEBUG
    assert embedded_pdb(without(extra=[(b"PRIV", b"engine data")])) is None


@pytest.mark.parametrize(
    ("lost", "place"),
    [
        ((), "shipped.pdb"),
        ((b"HASH",), "sub/SHIPPED.PDB"),
        ((), "sub/renamed.pdb"),
        ((b"ILDN",), "renamed.pdb"),
        ((b"ILDN", b"HASH"), "renamed.pdb"),
    ],
)
def test_a_pdb_is_found_by_name_or_by_hash(lost, place, tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "a.pdb").write_bytes(OTHER_BUILD)
    (tmp_path / "b.pdb").write_bytes(b"not a PDB")
    (tmp_path / place).write_bytes(PDB)
    for root in (tmp_path, tmp_path / place, PdbFinder(tmp_path)):
        found = find_pdb(without(*lost), root)
        assert (found.data, found.origin.path) == (DEBUG, str(tmp_path / place))


def test_a_pdb_of_the_right_name_from_another_build_is_passed_over(tmp_path):
    (tmp_path / "shipped.pdb").write_bytes(OTHER_BUILD)
    assert find_pdb(SHADER, tmp_path) is None
    (tmp_path / "kept.pdb").write_bytes(PDB)
    assert find_pdb(SHADER, tmp_path).data == DEBUG


def test_a_damaged_pdb_of_the_right_name_is_reported_unless_another_matches(tmp_path):
    (tmp_path / "shipped.pdb").write_bytes(PDB[:600])
    with pytest.raises(FormatError, match=r"shipped\.pdb: .*truncated"):
        find_pdb(SHADER, tmp_path)
    (tmp_path / "kept.pdb").write_bytes(PDB)
    assert find_pdb(SHADER, tmp_path).data == DEBUG


@pytest.mark.parametrize("name", [b"../shipped.pdb", b"..\\shipped.pdb", b"..", b"a\0b"])
def test_a_debug_name_does_not_lead_out_of_the_folder(name, tmp_path):
    (tmp_path / "shipped.pdb").write_bytes(PDB)
    (tmp_path / "pdbs").mkdir()
    named = without(b"ILDN", extra=[(b"ILDN", struct.pack("<HH", 0, len(name)) + name)])
    assert find_pdb(named, tmp_path / "pdbs") is None


def test_a_debug_container_with_no_pdb_around_it_is_found_by_name(tmp_path):
    (tmp_path / "shipped.pdb").write_bytes(DEBUG)
    assert find_pdb(SHADER, tmp_path).data == DEBUG


def test_a_missing_folder_is_a_mistake(tmp_path):
    with pytest.raises(UsageError):
        find_pdb(SHADER, tmp_path / "missing")


def test_a_pdb_is_found_in_a_tree_deeper_than_pythons_recursion_limit(tmp_path):
    folder = tmp_path.joinpath(*"d" * 80)
    folder.mkdir(parents=True)
    (folder / "shipped.pdb").write_bytes(PDB)
    finder, limit = PdbFinder(tmp_path), sys.getrecursionlimit()
    sys.setrecursionlimit(len(inspect.stack(0)) + 70)
    try:
        assert finder.find(SHADER).data == DEBUG
    finally:
        sys.setrecursionlimit(limit)
