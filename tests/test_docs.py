"""Every example in the manual runs, and every link in it leads somewhere."""

import re
import shlex
import shutil

import pytest
from support import FIXTURES, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text_of(page):
    return page.read_text(encoding="utf-8")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [page for page in PAGES if EXAMPLE.search(text_of(page))], ids=lambda page: page.name)
def test_examples_run_in_order(page, cli, tmp_path, monkeypatch):
    shutil.copytree(FIXTURES, tmp_path / "fixtures")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for language, code in EXAMPLE.findall(text_of(page)):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in re.findall(r"^dxilkit (.*)", code, re.MULTILINE):
            outcome = cli(*shlex.split(line, comments=True))
            assert outcome.code == line.endswith("# exits 1"), f"{line}\n{outcome.err}"


def test_the_readme_shows_what_the_commands_print(cli, monkeypatch):
    monkeypatch.chdir(ROOT)
    shown = re.findall(r"^```console\n\$ dxilkit (.*?)\n(.*?)^```", text_of(PAGES[0]), re.MULTILINE | re.DOTALL)

    assert len(shown) == 3
    for command, output in shown:
        assert set(output.splitlines()) - set(cli(*shlex.split(command)).out.splitlines()) <= {"…"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text_of(page), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
