"""Fixtures for the tests that drive the built programs. CTest sets READBENCH_BUILD."""

import csv
import json
import os
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("READBENCH_BUILD", SOURCE / "build"))

csv.field_size_limit(1 << 30)


class Program:
    """Runs readbench in a folder of the test's own."""

    def __init__(self, folder):
        self.folder = folder
        self.source = SOURCE
        self.build = BUILD
        self.path = BUILD / "bin" / "readbench"

    def __call__(self, *words, code=0, prefix=(), program=None, env=None, **options):
        command = [*map(str, prefix), str(program or self.path), *map(str, words)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=300,
                              env={**os.environ, **(env or {})}, **options)
        assert code is None or done.returncode == code, f"{command}\n{done.stdout}\n{done.stderr}"
        return done

    def json(self, *words, **options):
        return json.loads(self(*words, "--json", **options).stdout)

    def rows(self, pattern):
        (path,) = self.folder.glob(pattern)
        with open(path, newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def cases(self, name="*", out="results"):
        """The figures of the one run that matches, by case and measurement."""
        cases = {}
        for row in self.rows(f"{out}/measurement_{name}.csv"):
            cases.setdefault(row["step_name"], {})[row["measurement_name"]] = float(row["value"])
        return cases

    def config(self, name="*", out="results"):
        (row,) = self.rows(f"{out}/run_{name}.csv")
        return json.loads(row["config_params"])


@pytest.fixture
def readbench(tmp_path):
    return Program(tmp_path)


@pytest.fixture
def public_data():
    folder = os.environ.get("READBENCH_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("READBENCH_TEST_DATA names no folder")
    return Path(folder)
