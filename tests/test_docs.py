"""Each page's `python` blocks, and the `sgplay` lines of its `console` blocks, run in order in an empty folder."""

import re
import shlex
from pathlib import Path

import pytest
from commands import sgplay

import sg_agents
import sg_env
from sg_agents import plot

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@every_page
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    namespace = {"__name__": "__main__"}
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE):
        if named := re.match(r"# (\w+\.\w+)\n", text):  # a block that starts with a file's name is that file
            Path(named[1]).write_text(text, "utf-8")
        elif language == "python":
            exec(compile(text, page.name, "exec"), namespace)
        elif language == "console":
            for line in re.findall(r"^sgplay (.*)", text, re.MULTILINE):
                assert sgplay(*shlex.split(line, comments=True)) == 0, line


@every_page
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("package", [sg_env, sg_agents, plot], ids=lambda package: package.__name__)
def test_every_public_name_is_in_the_overview_and_has_a_docstring(package):
    code = " ".join(re.findall(r"`([^`\n]+)`", (ROOT / "docs/api.md").read_text("utf-8")))
    assert set(package.__all__) - set(re.findall(r"\w+", code)) == set()
    named = {name: getattr(package, name) for name in set(package.__all__) - {"GameLike"}}
    # A dataclass or named tuple without a docstring is given its signature as one.
    assert [
        name for name, it in named.items() if callable(it) and (it.__doc__ or f"{name}(").startswith(f"{name}(")
    ] == []
