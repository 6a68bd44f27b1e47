"""The examples in docs/embedding.md, each made to pass and to fail."""

import os
import pickle
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from compare.builds import LEAN, OLD, SKY, UNOPTIMISED, dxc, folder
from support import ROOT, expected, fixture_bytes

PAGE = (ROOT / "docs" / "embedding.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)


def run(*command, cwd, **variables):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path} | variables
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, encoding="utf-8", errors="replace")


@pytest.fixture(scope="module")
def names():
    """What the page's Python leaves behind."""
    found = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(ROOT)
        for block in blocks("python"):
            exec(block, found)
    return found


@pytest.mark.parametrize(
    ("files", "said"),
    [({"a": LEAN, "b": UNOPTIMISED}, "b: over budget\n"), ({"a": LEAN, "b": fixture_bytes(SKY)[:99]}, "b: "), ({}, "")],
)
def test_the_build_step_fails_on_a_costly_shader_on_damage_and_on_nothing(names, tmp_path, capsys, files, said):
    with pytest.raises(SystemExit) as stopped:
        names["enforce_budget"](folder(tmp_path / "out", files), f"insts > {dxc(LEAN)}")

    assert stopped.value.code
    assert capsys.readouterr().err.startswith(said)


def test_the_notebook_agrees_with_dxc(names):
    insts = [row["counters"]["insts"] for name, row in expected().items() if name.startswith("features/")]

    assert (names["by_stage"]["count"].sum(), names["by_stage"]["max"].max()) == (len(insts), max(insts))
    assert len(names["texture_heavy"]) == 5
    assert names["growth"]["growth"].tolist() == [dxc(UNOPTIMISED) / dxc(LEAN)]


def test_shaders_and_scans_print_show_in_jupyter_and_pickle(names):
    shader, table = pickle.loads(pickle.dumps(names["shader"])), names["dxilkit"].scan(ROOT / "fixtures" / LEAN)

    assert shader.counters.insts == dxc(LEAN)
    assert list(pickle.loads(pickle.dumps(table))) == list(table)
    for shown in (repr(shader), shader._repr_html_(), repr(table), table._repr_html_()):
        assert "compute" in shown
    assert f">{dxc(LEAN)}<" in shader._repr_html_()
    assert f">{dxc(LEAN)}<" in table._repr_html_()


def test_a_notebook_does_not_typeset_a_name_with_dollar_signs(names, tmp_path):
    table = names["dxilkit"].scan(folder(tmp_path / "build", {"$a$.dxil": LEAN}))

    assert "<td><span>$</span>a<span>$</span>.dxil</td>" in table._repr_html_()


@pytest.mark.skipif(not shutil.which("cmake"), reason="needs CMake")
def test_the_cmake_build_fails_for_as_long_as_the_shader_is_over_budget(tmp_path):
    assert dxc(SKY) <= 80 < dxc(UNOPTIMISED)
    source = folder(tmp_path / "my game", {"shaders/lit.dxil": UNOPTIMISED})
    (source / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.20)\nproject(game NONE)\n{blocks('cmake')[0]}"
    )
    configured = run("cmake", "-B", "build", f"-DPython3_EXECUTABLE={sys.executable}", cwd=source)
    assert configured.returncode == 0, configured.stderr

    for _ in range(2):
        failed = run("cmake", "--build", "build", cwd=source)
        assert failed.returncode
        assert "insts > 80" in failed.stdout
    (source / "shaders" / "lit.dxil").write_bytes(fixture_bytes(SKY))
    assert run("cmake", "--build", "build", cwd=source).returncode == 0


@pytest.mark.skipif(os.name == "nt" or not shutil.which("bash"), reason="needs bash")
def test_the_ci_job_passes_until_a_shader_grows(cli, tmp_path, monkeypatch):
    compare, report = map(textwrap.dedent, re.findall(r"run: \|\n((?:    .*\n)+)", blocks("yaml")[0]))
    shaders = folder(tmp_path / "build" / "shaders", OLD)
    monkeypatch.chdir(tmp_path)
    assert cli(*blocks("text")[0].split()[1:]).code == 0

    def step(script):
        return run("bash", "-ec", script, cwd=tmp_path, GITHUB_STEP_SUMMARY="summary.md").returncode

    assert step(compare) == 0
    (shaders / "fx" / "hurt.dxil").write_bytes(fixture_bytes(UNOPTIMISED))
    assert (step(compare), step(report)) == (1, 0)
    assert "`fx/hurt.dxil`" in (tmp_path / "summary.md").read_text("utf-8").split("Gate failed")[1]
    assert (tmp_path / "shader-report.html").exists()
