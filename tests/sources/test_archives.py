import bz2
import gzip
import io
import lzma
import os
import subprocess
import sys
import tarfile
import zipfile
from functools import partial, reduce

import lz4.frame
import pytest
from sources import building
from sources.building import COMPUTE, PIXEL, VERTEX, contents, errors, flipped, tar_of, u32, zip_of, zstd

from dxilkit import LimitError, limits

CODECS = [gzip.compress, zstd.compress, lzma.compress, bz2.compress, lz4.frame.compress]
THREE = {"a.cso": PIXEL, "b.cso": VERTEX, "c.cso": COMPUTE}
MIDDLE_LOST = [("a.cso", PIXEL), ("b.cso", "damaged"), ("c.cso", COMPUTE)]


@pytest.fixture
def small_allowance(monkeypatch):
    monkeypatch.setattr(limits, "MAX_FREE_BYTES", 4 << 20)
    monkeypatch.setattr(limits, "MAX_EXPANSION", 400)


@pytest.mark.parametrize("compress", CODECS)
def test_a_compressed_file_is_read_through_all_its_frames(compress):
    plain = bytes(700_000) + PIXEL + VERTEX

    assert contents(compress(plain[:-5000]) + compress(plain[-5000:])) == [(None, PIXEL), (None, VERTEX)]


@pytest.mark.parametrize("compress", CODECS)
def test_a_truncated_stream_is_one_error(compress):
    assert contents(compress(PIXEL)[:-20]) == [(None, "damaged")]


def test_a_wrong_checksum_withholds_the_shader():
    assert contents(flipped(gzip.compress(PIXEL), -6)) == [(None, "damaged")]


def test_skippable_frames_and_what_follows_the_last_frame():
    data = b"\x50\x2a\x4d\x18" + u32(2) + b"hi" + zstd.compress(PIXEL) + b"index" + VERTEX

    assert contents(data) == [(None, PIXEL), (None, VERTEX)]


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_damaged_zip_member_costs_only_itself(method):
    data = zip_of(THREE, method)

    assert contents(data) == list(THREE.items())
    assert contents(flipped(data, data.index(b"b.cso") + 900)) == MIDDLE_LOST


def test_zip_names_use_slashes():
    assert contents(zip_of({"pc/": b"", "pc\\é.cso": PIXEL, "notes.txt": b"hi"})) == [("pc/é.cso", PIXEL)]


@pytest.mark.parametrize(("field", "value", "named"), [(8, 1, "encrypted"), (10, 9, "Deflate64")])
def test_zip_members_that_are_out_of_reach_are_named(field, value, named):
    data = bytearray(zip_of(THREE))
    data[data.index(b"PK\1\2") + field] = value

    note, *rest = contents(data)

    assert named in note
    assert rest == list(THREE.items())[1:]


@pytest.mark.parametrize("wrap", [bytes, gzip.compress])
@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA])
def test_a_zip_with_no_directory_is_damage_and_keeps_its_members(wrap, method):
    data = zip_of(THREE, method)

    assert contents(wrap(data[: data.index(b"c.cso")])) == [(None, "damaged"), ("a.cso", PIXEL), ("b.cso", VERTEX)]


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_streamed_zip_with_no_directory_keeps_its_shaders(method):
    class Unseekable(io.BytesIO):
        def seek(self, *_):
            raise OSError

    with zipfile.ZipFile(file := Unseekable(), "w", method) as archive:
        for name, data in THREE.items():
            archive.writestr(name, data)

    assert [data for _, data in contents(file.getvalue()[:-30])] == ["damaged", *THREE.values()]


@pytest.mark.parametrize("layout", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT, tarfile.USTAR_FORMAT])
def test_tar_names_may_be_long(layout):
    name = f"{'d' * 120}/é.cso"

    assert contents(tar_of({"d": None, name: PIXEL, "./b": VERTEX}, layout)) == [(name, PIXEL), ("b", VERTEX)]


def test_a_damaged_tar_header_costs_only_its_member():
    data = tar_of(THREE)

    assert contents(flipped(data, data.index(b"b.cso"))) == [("a.cso", PIXEL), (None, "damaged"), ("c.cso", COMPUTE)]


def test_a_truncated_tar_keeps_what_came_before():
    data = tar_of(THREE)
    packed = gzip.compress(data, 0)

    assert contents(data[: data.index(VERTEX) + 700]) == MIDDLE_LOST[:2]
    assert contents(data[: data.index(VERTEX) + 1024]) == MIDDLE_LOST[:2]
    assert contents(packed[: packed.index(VERTEX) + 700]) == MIDDLE_LOST[:2]
    assert contents(data[: data.index(b"b.cso")]) == [("a.cso", PIXEL), (None, "damaged")]


def test_nested_names_are_joined():
    inner = gzip.compress(tar_of({"x/in.zip": zip_of({"a.cso.zst": zstd.compress(PIXEL)})}))

    assert contents(zip_of({"build.tgz": inner})) == [("build.tgz/x/in.zip/a.cso.zst", PIXEL)]


def test_nesting_is_limited():
    def nested(depth):
        return reduce(lambda data, _: gzip.compress(data), range(depth), PIXEL)

    [error] = errors(nested(limits.MAX_NESTING + 1))

    assert contents(nested(limits.MAX_NESTING)) == [(None, PIXEL)]
    assert isinstance(error, LimitError)
    assert "MAX_NESTING" in error.reason


@pytest.mark.parametrize(
    "bomb", [gzip.compress(bytes(8 << 20)), zstd.compress(bytes(1 << 18)) * 32], ids=["one", "many"]
)
def test_a_stream_that_grows_too_much_costs_only_itself(small_allowance, bomb):
    data = tar_of({**THREE, "b.cso": bomb})

    assert contents(data) == MIDDLE_LOST
    assert "MAX_EXPANSION" in errors(data)[0].reason


def test_a_zip_member_that_would_grow_too_much_costs_only_itself(small_allowance):
    assert contents(zip_of({**THREE, "b.cso": bytes(4 << 20)})) == MIDDLE_LOST


def test_members_that_multiply_through_nesting_end_the_file(small_allowance):
    data = reduce(lambda data, _: zip_of(dict.fromkeys("abcdefghij", data)), range(7), b"")

    [error] = errors(data)

    assert isinstance(error, LimitError)


def test_the_unpacked_size_is_limited(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", len(PIXEL) - 1)

    assert "MAX_UNPACKED_BYTES" in errors(gzip.compress(PIXEL))[0].reason


def test_false_starts_count_as_unpacking(small_allowance):
    [error] = errors(gzip.compress(b"\0" + b"DXBC" * 100_000))

    assert isinstance(error, LimitError)


def test_xz_streams_may_be_padded():
    data = lzma.compress(PIXEL) + bytes(10_000) + lzma.compress(VERTEX) + bytes(4)

    assert contents(data) == [(None, PIXEL), (None, VERTEX)]


def test_zstd_may_have_a_long_window():
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})

    assert contents(packer.compress(PIXEL) + packer.flush()) == [(None, PIXEL)]


@pytest.mark.parametrize(
    "compress", [gzip.compress, zstd.compress, lz4.frame.compress, partial(lzma.compress, preset=0)]
)
def test_one_pass_of_a_codec_is_within_the_limits(monkeypatch, compress):
    monkeypatch.setattr(limits, "MAX_FREE_BYTES", 1 << 20)

    assert contents(compress(bytes(24 << 20) + PIXEL)) == [(None, PIXEL)]


def test_zeroed_memory_and_solid_permutations_are_within_the_limits(monkeypatch):
    monkeypatch.setattr(limits, "MAX_FREE_BYTES", 1 << 20)
    permutations = {f"{at}.cso": PIXEL[:4] + u32(at) + PIXEL[8:] for at in range(3000)}

    assert contents(building.renderdoc(bytes(64 << 20) + PIXEL, 4, block_size=1 << 17)) == [(None, PIXEL)]
    assert contents(lzma.compress(tar_of(permutations), preset=1)) == list(permutations.items())


def test_the_limit_on_expansion_can_be_raised(tmp_path):
    (path := tmp_path / "zeros.bz2").write_bytes(bz2.compress(bytes(1 << 20)) * 80 + bz2.compress(PIXEL))
    command = [sys.executable, "-m", "dxilkit", "check", path]

    assert "set DXILKIT_MAX_EXPANSION" in errors(path.read_bytes())[0].reason
    assert subprocess.run(command, env=os.environ | {"DXILKIT_MAX_EXPANSION": "1000000"}, check=False).returncode == 0
