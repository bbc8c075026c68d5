"""The manual's commands work, and its links lead somewhere. A block that needs hardware or root is fenced as bash."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
PAGES = [SOURCE / "README.md", SOURCE / "CHANGELOG.md", *sorted((SOURCE / "docs").glob("*.md"))]

# The last of two flags counts.
HURRIED = """#!/bin/sh
case "$1 $2" in
  "run --list") exec {program} "$@" ;;
  diagnose* | ceiling* | sweep* | padding*) exec {program} "$@" --time 0.05 ;;
  run*) exec {program} "$@" --case-time 0.002 ;;
  *) exec {program} "$@" ;;
esac
"""


def commands_of(page):
    return re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if commands_of(page)], ids=lambda page: page.name)
def test_the_commands_run(readbench, page):
    (readbench.folder / "examples").symlink_to(SOURCE / "examples")
    hurried = readbench.folder / "bin" / "readbench"
    hurried.parent.mkdir()
    hurried.write_text(HURRIED.format(program=shlex.quote(str(readbench.path))))
    hurried.chmod(0o755)
    path = f"{hurried.parent}:{readbench.path.parent}:{os.environ['PATH']}"
    if "slow_readback_opencl" in "".join(commands_of(page)) and not shutil.which("slow_readback_opencl", path=path):
        pytest.skip("the OpenCL example is not built")
    lacks = []
    for block in commands_of(page):
        done = subprocess.run(["bash", "-euo", "pipefail", "-c", block], cwd=readbench.folder, capture_output=True,
                              text=True, env={**os.environ, "PATH": path})
        if done.returncode == 4 and re.search("opencl|Chart.js", done.stderr, re.IGNORECASE):
            lacks.append(done.stderr)
        else:
            assert done.returncode == 0 and "no effect" not in done.stderr, f"{block}\n{done.stdout}\n{done.stderr}"
    if lacks:
        pytest.skip(lacks[0])


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors_of(target)), f"{path}#{anchor}"


@pytest.mark.parametrize("answer", sorted((SOURCE / "results" / "reference").glob("*.txt")), ids=lambda path: path.name)
def test_the_manual_shows_each_reference_answer_once(answer):
    shown = answer.read_text().rpartition("Results: ")[0]
    assert sum(page.read_text().count(shown) for page in PAGES) == 1
