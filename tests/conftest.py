import textwrap

import pytest
from typer.testing import CliRunner

from bnsoc.cli import app
from tests.cough import FILES


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write(tmp_path):
    def write_file(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode())
        return path

    return write_file


@pytest.fixture
def cli():
    """Runs a command and checks its exit status. An exception that would be a traceback fails the test."""

    def run(*words, status=0):
        result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def cough(write):
    for name, text in FILES.items():
        write(name, text)
    return "networks/cough.yaml"
