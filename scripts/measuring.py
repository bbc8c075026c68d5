"""What the scripts that reproduce the documented figures share."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BIN = ROOT / "build" / "bin"


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True).stdout


def readbench(*words: object) -> Any:
    """The JSON of one command. Its result files are thrown away."""
    with tempfile.TemporaryDirectory() as folder:
        return json.loads(output_of(BIN / "readbench", *words, "--json", "--quiet", "--out", folder))


def times_by_arm(answer: Any) -> dict[str, float]:
    return {arm["name"]: arm["time_s"] for arm in answer["arms"]}


def doctor() -> Any:
    return json.loads(output_of(BIN / "readbench", "doctor", "--json"))


def print_row(*cells: object) -> None:
    print("| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |",
          flush=True)


def print_header(*cells: object) -> None:
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))
