"""record, on the first OpenCL device and with a stand-in for nsys."""

import gzip
import json
import os
import signal
import subprocess
import sys

import pytest
from trace_samples import nsight_database

OPENCL = ("record", "--recorder", "opencl")


@pytest.fixture
def subject(readbench):
    path = readbench.build / "bin" / "opencl_subject"
    if not path.exists() or readbench("look", program=path, code=None).returncode == 77:
        pytest.skip("there is no OpenCL device")
    return path


def recorded(readbench, *command, code=0):
    return json.loads(readbench(*OPENCL, "--json", "-o", "trace.json", "--", *command, code=code).stdout)


DENSE = "--dtype u8 --layout dense"


@pytest.mark.parametrize("action, name, count, flags", [
    ("rows", "read_rows", 8, f"--shape 8x100 {DENSE} --pitch 256 --reads 8 --host-memory pageable --dest reused"
                             " --mode per-core"),
    ("async", "read_without_blocking", 8, f"--shape 8x100 {DENSE} --reads 8 --host-memory pageable --dest reused"
                                          " --mode batched"),
    ("rectangle", "read_rectangle", 1, f"--shape 8x100 {DENSE} --pitch 256 --host-memory pageable"),
    ("fresh", "read_into_new_pages", 1, f"--shape 1x4194304 {DENSE} --host-memory pageable --dest fresh"),
    ("fresh rows", "read_into_new_pages", 1024,
     f"--shape 1024x4096 {DENSE} --reads 1024 --host-memory pageable --dest fresh"),
    ("pinned", "read_into_pinned", 1, f"--shape 1x4096 {DENSE} --host-memory pinned"),
    ("map", "map", 1, f"--shape 1x4096 {DENSE} --host-memory pinned"),
])
def test_each_kind_of_read_is_recorded_with_its_caller(readbench, subject, action, name, count, flags):
    found = recorded(readbench, subject, action)
    (site,) = found["sites"]
    assert (site["name"], site["count"]) == (name, count) and site["flags"].startswith(flags)
    assert readbench.json("inspect", "trace.json") == {**found, "command": "inspect"}


def test_threads_and_child_processes_are_recorded(readbench, subject):
    found = recorded(readbench, "sh", "-c", '"$0" threads & "$0" rows; wait', subject)
    assert sorted(site["count"] for site in found["sites"]) == [8, 32]
    assert len({site["process"] for site in found["sites"]}) == 2
    events = json.loads((readbench.folder / "trace.json").read_text())["traceEvents"]
    assert len({event["tid"] for event in events if event["name"] == "clEnqueueReadBuffer"}) == 5
    assert all(isinstance(event["pid"], int) and isinstance(event["tid"], int) for event in events)


def test_a_crash_leaves_a_trace_and_no_result_files(readbench, subject):
    done = readbench(*OPENCL, "-o", "trace.json.gz", "--out", "results", "--", subject, "crash", code=3)
    assert "signal 9" in done.stderr and not list(readbench.folder.glob("results/*"))
    assert gzip.decompress((readbench.folder / "trace.json.gz").read_bytes()).startswith(b"{")
    assert readbench.json("inspect", "trace.json.gz")["readbacks"]["count"] == 8


def test_the_program_sees_nothing_and_its_environment_is_not_kept(readbench, subject):
    scratch = readbench.folder / "scratch"
    scratch.mkdir()
    for name in ("readbench-trace.json", "readbench-trace-2.json"):
        done = readbench(*OPENCL, "--", subject, "look", env={"TOKEN": "SECRET", "TMPDIR": str(scratch)})
        assert done.stdout == readbench("look", program=subject).stdout and "No readback" in done.stderr
        assert "SECRET" not in (readbench.folder / name).read_text()
    assert not list(scratch.iterdir())


def test_a_log_without_room_does_not_stop_the_program(readbench, subject):
    done = readbench(*OPENCL, "--", "sh", "-c", 'ulimit -f 64; exec "$0" rows', subject)
    assert "recording stopped early" in done.stderr


@pytest.fixture
def no_nsys(readbench):
    return {"PATH": str(readbench.folder)}


def test_arguments_input_and_output_pass_through(readbench, no_nsys):
    words = ["", "a b", "--json", "--", "[1,2]", "--help", "$HOME"]
    script = "import sys; print(sys.argv[1:], sys.stdin.read()); print('aside', file=sys.stderr)"
    done = readbench("record", "--", sys.executable, "-c", script, *words, input="typed", env=no_nsys)
    assert done.stdout == f"{words} typed\n" and done.stderr.startswith("aside\n")
    assert all(text in done.stderr for text in ("nothing was recorded", "nsys profile", "torch.profiler"))
    assert not list(readbench.folder.iterdir())


def test_no_signal_is_blocked_or_ignored_in_the_program(readbench, no_nsys):
    look = ["/bin/grep", "^Sig[BI]", "/proc/self/status"]
    runs = [readbench("record", "--", *look, env=no_nsys), readbench(*look[1:], program=look[0])]
    # Signals 32 and 33 are the C library's own.
    masks = [[int(word, 16) & ~(3 << 31) for word in run.stdout.split()[1::2]] for run in runs]
    assert len(masks[0]) == 2 and masks[0] == masks[1]


@pytest.mark.parametrize("number, code, output", [(signal.SIGUSR1, 0, "caught\n"), (signal.SIGTERM, 143, "")])
def test_a_signal_reaches_the_program(readbench, no_nsys, number, code, output):
    script = ("import signal as s; s.pthread_sigmask(s.SIG_BLOCK, [s.SIGUSR1]); print(flush=True);"
              "s.sigtimedwait([s.SIGUSR1], 60) and print('caught')")
    with subprocess.Popen([readbench.path, "record", "--", sys.executable, "-c", script], cwd=readbench.folder,
                          stdout=subprocess.PIPE, text=True, env={**os.environ, **no_nsys}) as process:
        process.stdout.readline()
        process.send_signal(number)
        assert (process.stdout.read(), process.wait()) == (output, code)


@pytest.mark.parametrize("words, code, message", [
    ([], 2, "no program"),
    (["--", "./absent"], 2, "no such executable"),
    (["-o", "absent/trace.json", "--", "/bin/touch", "ran"], 2, "cannot write"),
    (["--recorder", "nsys", "--", "/bin/touch", "ran"], 4, "not on the PATH"),
    (["--out", "results", "--", "/bin/true"], 4, "nothing for --out"),
    (["--", "/bin/sh", "-c", "exit 7"], 3, "exited with 7"),
])
def test_exit_codes(readbench, no_nsys, words, code, message):
    assert message in readbench("record", *words, code=code, env=no_nsys).stderr
    assert not (readbench.folder / "ran").exists()


@pytest.fixture
def fake_nsys(readbench):
    """It runs the program, and leaves exported.sqlite where nsys would leave its database."""
    script = readbench.folder / "nsys"
    script.write_text('#!/bin/sh\n[ "$1 $5 $6" = "profile --export=sqlite -o" ] || exit 9\n'
                      '[ ! -e exported.sqlite ] || cp exported.sqlite "$7.sqlite"\nshift 7\nexec "$@"\n')
    script.chmod(0o755)
    return {"PATH": f"{readbench.folder}:{os.environ['PATH']}"}


def test_only_the_events_of_nsys_are_kept(readbench, fake_nsys):
    database = nsight_database(readbench.folder / "exported.sqlite", "INSERT INTO StringIds VALUES (9, 'SECRET');")
    done = readbench("record", "-o", "trace.json", "--", "echo", "a  b", env=fake_nsys)
    assert done.stdout == "a  b\n" and "SECRET" not in (readbench.folder / "trace.json").read_text()
    assert readbench.json("inspect", "trace.json")["sites"] == readbench.json("inspect", database)["sites"]


def test_opencl_is_recorded_under_nsys_too(readbench, subject, fake_nsys):
    found = json.loads(readbench("record", "--json", "--", subject, "rows", env=fake_nsys).stdout)
    assert found["readbacks"]["count"] == 8
    assert "nsys left no usable database" in readbench("record", "--", "true", env=fake_nsys).stderr
