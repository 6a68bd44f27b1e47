"""What a new user tries first in Python."""

import json
import pickle
import re
import subprocess
import sys
import zipfile

import numpy as np
import pandas
import pytest
from scan.rows import COMPUTE, DOUBLES, FORMATS, PIXEL, blob, counters, fill, mixed
from sources.building import godot, godot_variant
from support import FIXTURES, ROOT, dumpbin, expected, fixture_bytes, join_parts, split_parts

import dxilkit

SAMPLES = "features/ps_sample_variants.ps.dxil"
BLUR = "permutations/blur.four_dxc16.dxil"


def test_calls_take_the_names_of_operations():
    module = dxilkit.load(FIXTURES / SAMPLES).module
    calls = module.calls("Sample", "samplelevel", 4)

    comments = re.findall(r"; (Sample|SampleLevel|LoadInput)\(", dumpbin(SAMPLES))
    assert [call.operation_name for call in calls] == comments and len(set(comments)) == 3
    with pytest.raises(dxilkit.UsageError, match="did you mean 'Sample'"):
        module.calls("Sampel")


@pytest.mark.parametrize("name", [name for name in expected() if name.startswith("features/") and "debug" not in name])
def test_an_instruction_prints_as_its_line_of_the_listing(name):
    module, listing = dxilkit.load(FIXTURES / name).module, dumpbin(name)
    bodies = "".join(re.findall(r"^define .*?^}", listing, re.MULTILINE | re.DOTALL))
    lines = [re.sub(r"  ; .*", "", line).strip() for line in bodies.splitlines() if line.startswith("  ")]

    assert [line.strip() for one in module.instructions() for line in str(one).splitlines()] == lines


def test_the_other_parts_of_a_module_print_as_llvm_text():
    module = dxilkit.load(FIXTURES / SAMPLES).module
    sample, (main,) = module.calls("Sample")[0], module.definitions

    assert str(sample.arguments[0]) == "i32 60"
    assert str(sample.callee) in dumpbin(SAMPLES) and "declare " in str(sample.callee)
    assert str(sample) in str(sample.block) and str(sample) in str(main) and str(main) in str(module)
    assert str(main).startswith("define void @main() {\n") and "\0" not in str(module)


def stripped(name):
    return [part for part in split_parts(fixture_bytes(name)) if part[0] != b"ILDB"]


@pytest.mark.parametrize("embedded", [True, False])
def test_instructions_have_source_lines_wherever_the_debug_information_is(tmp_path, embedded):
    fill(tmp_path, {dxilkit.load(FIXTURES / BLUR).debug_name: BLUR})
    shader = dxilkit.load(FIXTURES / BLUR) if embedded else dxilkit.load(join_parts(stripped(BLUR)), pdb=tmp_path)
    source = (FIXTURES / "permutations/blur.hlsl").read_text().splitlines()

    places = [call.location for call in shader.module.calls("Sample")]
    assert len(places) == 4
    assert all(place.file.endswith("blur.hlsl") and "image.Sample" in source[place.line - 1] for place in places)


def test_debug_information_of_other_code_gives_no_lines_and_a_warning():
    other = dict(split_parts(fixture_bytes("permutations/blur.one_dxc16.dxil")))[b"ILDB"]
    shader = dxilkit.load(join_parts([*stripped(BLUR), (b"ILDB", other)]))

    assert not any(one.location for one in shader.module.instructions())
    assert any("give no source lines" in warning for warning in shader.warnings)


def test_a_field_that_bindings_lack_says_where_it_is():
    shader = dxilkit.load(FIXTURES / PIXEL)
    [binding] = pickle.loads(pickle.dumps([one for one in shader.bindings if one.class_ == "cbuffer"][:1]))

    for field in ("variables", "access", "samplers", "read_ranges", "exact"):
        with pytest.warns(UserWarning, match=f"{field} .* use Shader.resources"):
            assert getattr(binding, field) is None
    assert isinstance(binding, dxilkit.Resource) and any(one.variables for one in shader.resources)


@pytest.fixture
def build(tmp_path):
    return fill(tmp_path / "build", {"a.dxil": PIXEL, "b.cso": DOUBLES, "sub/c.dxil": COMPUTE})


def test_every_path_may_have_wildcards(build):
    assert dxilkit.scan(build / "**/*.dxil").values("name") == ["a.dxil", "sub/c.dxil"]
    assert [one.stage for one in dxilkit.load_all(build / "**/*.dxil", exclude="sub")] == ["pixel"]
    assert len(list(dxilkit.load_all([build / "*.cso", build / "sub"]))) == 2
    assert dxilkit.load(build / "*.cso").data == fixture_bytes(DOUBLES)
    assert dxilkit.diff(build / "**/*.dxil", build).gate("added = 1", totals=True).offenders
    with pytest.raises(dxilkit.UsageError, match="matches 2 files"):
        dxilkit.load(build / "*.*")
    with pytest.raises(dxilkit.InputError, match="no such file"):
        dxilkit.scan(build / "*.none")


def test_a_table_gives_the_columns_in_a_list(build):
    table = dxilkit.scan(build)

    for names in (["insts", "floats"], ("insts", "floats"), np.array(["insts", "floats"])):
        assert table[names][0] == {name: counters(PIXEL)[name] for name in ("insts", "floats")}
    assert table[[2, 0]].values("name") == table[[True, False, True]].values("name")[::-1] == ["sub/c.dxil", "a.dxil"]
    assert len(table[[]]) == 0 and "insts" in table and "fp64" not in table and table[1] in table
    with pytest.raises(KeyError, match="scan with columns='fp64'"):
        table[["insts", "fp64"]]


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_saved_table_opens_as_the_same_rows(tmp_path, suffix):
    table = dxilkit.scan(mixed(tmp_path / "in"), columns="usage")

    for rows in (table, table[:0]):
        rows.save(path := tmp_path / f"saved.{suffix}")
        assert list(dxilkit.scan(path)) == list(rows)


def test_pandas_gets_whole_numbers_and_nulls(tmp_path):
    frame = dxilkit.scan(mixed(tmp_path)).to_pandas().set_index("name")

    assert frame["insts"].dtype == "Int64" and frame["insts"]["b/cut.dxil"] is pandas.NA
    assert frame["insts"]["e.cso"] == counters(COMPUTE)["insts"] and frame["stage"]["e.cso"] == "compute"
    assert dxilkit.scan(tmp_path, group_by="-insts / 2").to_pandas()["key"].isna().sum() == 1


def test_a_row_leads_back_to_its_shader(tmp_path):
    pixel, compute = fixture_bytes(PIXEL), fixture_bytes(COMPUTE)
    fill(
        tmp_path,
        {"a.dxil": PIXEL, "carved": bytes(99) + compute + pixel, "p.bin": blob([(b"*", compute), (b"*", pixel)])},
    )
    with zipfile.ZipFile(tmp_path / "z.zip", "w") as archive:
        archive.writestr("one\\x", pixel)
        archive.writestr("two", pixel)
    fill(tmp_path, {"stages.cache": godot(godot_variant("One:0", [compute, pixel]))})  # with one member and offset
    table = dxilkit.scan(tmp_path, sort="offset")[[*range(9), 0]]

    for shaders in (map(dxilkit.load, table), dxilkit.load_all(table)):
        for row, shader in zip(table, shaders, strict=True):
            assert shader.data == (pixel if row["stage"] == "pixel" else compute)
            assert (shader.path, shader.offset, bool(shader.member)) == (
                row["path"],
                row["offset"],
                bool(row["member"]),
            )


def test_a_row_whose_shader_is_not_there_says_why(build):
    fill(build, {"cut.dxil": fixture_bytes(PIXEL)[:900]})
    table, errors = dxilkit.scan(build), []
    fill(build, {"a.dxil": COMPUTE})
    (build / "b.cso").unlink()

    assert [one.stage for one in dxilkit.load_all(table, on_error=errors.append)] == ["compute"]
    changed, gone, cut = errors
    assert "changed since" in changed.reason and "cannot read" in gone.reason and cut.detail == table[2]["error"]
    for wrong in (table, table[["name"]][0]):
        with pytest.raises(dxilkit.UsageError):
            dxilkit.load(wrong)


def test_a_pipeline_has_the_findings_of_the_command(cli):
    paths = [FIXTURES / "cases" / f"link_stages.{name}.dxil" for name in ("lacking", "vs")]
    printed = map(json.loads, cli("check", "--json", "--fail-if", "stage = 'vertex'", *paths).out.splitlines())
    wanted = sorted((one["rule"], one["message"]) for one in printed)

    for stages in (paths, map(dxilkit.load, paths)):
        findings = dxilkit.check_pipeline(stages, fail_if="stage = 'vertex'")
        assert sorted((one.rule, one.message) for one in findings) == wanted
    assert {"link-missing", "budget"} <= {rule for rule, _ in wanted}
    empty = dxilkit.root_signature_from_text("RootFlags(0)")
    assert "root-missing" in {one.rule for one in dxilkit.check_pipeline(FIXTURES / COMPUTE, root_signature=empty)}


@pytest.mark.parametrize("names", [[], [PIXEL, PIXEL], [PIXEL, COMPUTE], ["odd/shipped.rts"]])
def test_what_is_no_pipeline_is_refused(names):
    with pytest.raises(dxilkit.UsageError):
        dxilkit.check_pipeline([FIXTURES / name for name in names])


def test_the_first_examples_pass_a_type_checker(tmp_path):
    pytest.importorskip("mypy")
    for page in ("README.md", "docs/python.md", "docs/scan.md"):
        examples = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.MULTILINE | re.DOTALL)
        (tmp_path / f"example_{(ROOT / page).stem}.py").write_text("".join(examples), "utf-8")

    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", *tmp_path.glob("*.py")]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
