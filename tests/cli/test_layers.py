"""Each folder uses only those above it in the table of docs/architecture.md."""

import re


def test_includes_follow_the_table(readbench):
    folders = re.findall(
        r"^\| `([\w/]+)/` \|", (readbench.source / "docs" / "architecture.md").read_text(), re.MULTILINE
    )
    assert set(folders) == {"benches", *(f"src/{path.name}" for path in (readbench.source / "src").iterdir())}
    names = [folder.removeprefix("src/") for folder in folders]
    for position, folder in enumerate(folders):
        allowed = {"base", "record", "analysis"} if folder == "src/analysis" else {"readbench", *names[: position + 1]}
        for path in (readbench.source / folder).rglob("*.[ch]pp"):
            assert set(re.findall(r'#include "(\w+)/', path.read_text())) <= allowed, path
