"""Each page's examples run in order, in an empty folder.

A block whose first line is `# name.ext` is a file. In a console block, what follows a command is part of its output.
"""

import re
import shlex
import sys

import pytest

from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```$", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_examples_run_and_print_what_is_shown(page, cli, write, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    names = {"__name__": "example"}
    for language, text in blocks(page):
        if file := re.match(r"# (\S+\.\w+)\n", text):
            write(file[1], text[file.end() :])
        elif language == "python":
            exec(text, names)
        elif language == "console":
            for command, shown in re.findall(r"^\$ bnsoc (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
                assert shown in cli(*shlex.split(command)).stdout, command


def test_degroot_takes_under_twenty_lines():
    assert len(blocks(ROOT / "docs/writing-a-rule.md")[0][1].splitlines()) < 20


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
