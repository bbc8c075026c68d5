"""Runs clang-tidy on all of our code in a build: tidy.py BUILD [REGEX of the files to take].

Most of its time goes to system headers, so it takes a target's unity file rather than each source. The static
analyzer passes over code that is only included, unless the including file's name holds "UnifiedSource".
"""

import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def renamed_for_the_analyzer(entry: dict[str, str]) -> dict[str, str]:
    file = Path(entry["file"])
    if not file.name.startswith("unity_"):
        return entry
    copy = str(shutil.copy(file, file.with_name(f"UnifiedSource-{file.name}")))
    return {**entry, "file": copy, "command": entry["command"].replace(str(file), copy)}


def without_precompiled_headers(entry: dict[str, str]) -> dict[str, str]:
    return {**entry, "command": re.sub(r" -include \S+cmake_pch\.hxx", "", entry["command"])}


def lint(database: Path, file: str) -> bool:
    # Following every path through GoogleTest's macros takes minutes and finds nothing.
    options = ["--checks=-clang-analyzer-*"] if "/tests/" in file.removeprefix(str(ROOT)) else []
    # Its default depth spends the time inside fmt and nlohmann-json.
    for word in ("-Wno-unknown-warning-option", "-Wno-deprecated-declarations", "-Wno-unused-command-line-argument",
                 "-Xclang", "-analyzer-config", "-Xclang", "max-nodes=10000"):
        options.append(f"--extra-arg={word}")
    done = subprocess.run(["clang-tidy-22", "--quiet", f"--config-file={ROOT}/.clang-tidy", "-p", str(database),
                           *options, file], capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stdout, done.stderr, flush=True)
    return done.returncode == 0


def main() -> None:
    build = Path(sys.argv[1])
    wanted = re.compile(sys.argv[2] if len(sys.argv) > 2 else "")
    entries = {entry["file"]: entry for entry in json.loads((build / "compile_commands.json").read_text())}
    chosen = [renamed_for_the_analyzer(without_precompiled_headers(entry))
              for file, entry in entries.items() if wanted.search(file) and "readbench_headers.dir" not in file]
    database = build / "tidy"
    database.mkdir(exist_ok=True)
    (database / "compile_commands.json").write_text(json.dumps(chosen))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda entry: lint(database, entry["file"]), chosen))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    sys.exit(0 if results and all(results) else 1)


if __name__ == "__main__":
    main()
