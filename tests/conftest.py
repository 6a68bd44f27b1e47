import sys
from typing import NamedTuple

import pytest
from hypothesis import settings

from dxilkit import limits
from dxilkit.cli.main import main
from dxilkit.native import decoder_setup

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run a command in this process: `cli("inspect", path)` gives its exit code and both streams."""

    def run(*arguments):
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as exit:
            code = exit.code
        return Outcome(code, *capsys.readouterr())

    return run


@pytest.fixture
def terminal(capsys, monkeypatch):
    """Make standard output a terminal of so many columns, without colour."""

    def resize(columns):
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        monkeypatch.setenv("COLUMNS", str(columns))
        monkeypatch.setenv("NO_COLOR", "1")

    return resize


@pytest.fixture
def set_limit(monkeypatch):
    """Change a limit, for native code too."""

    def change(name, value):
        monkeypatch.setattr(limits, name, value)
        decoder_setup.cache_clear()

    yield change
    decoder_setup.cache_clear()
