"""Each folder uses only those above it in the table of docs/architecture.md."""

import re

# These read files and measure nothing, so they know no host, device or harness, wherever they stand in the table.
READERS = {
    "results": {"base"},
    "gate": {"base", "results"},
    "advice": {"base", "scenario"},
    "report": {"base", "results", "gate", "advice"},
    "inspect": {"base", "results", "scenario", "advice"},
}


def test_includes_follow_the_table(readbench):
    folders = re.findall(
        r"^\| `([\w/]+)/` \|", (readbench.source / "docs" / "architecture.md").read_text(), re.MULTILINE
    )
    assert set(folders) == {"benches", *(f"src/{path.name}" for path in (readbench.source / "src").iterdir())}
    names = [folder.removeprefix("src/") for folder in folders]
    for position, (folder, name) in enumerate(zip(folders, names)):
        allowed = {name, "readbench", *READERS.get(name, names[:position])}
        for path in (readbench.source / folder).rglob("*.[ch]pp"):
            assert set(re.findall(r'#include "(\w+)/', path.read_text())) <= allowed, path
