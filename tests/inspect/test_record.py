"""record: on the first OpenCL device, with a stand-in for nsys, and with the real one in READBENCH_TEST_NSYS."""

import contextlib
import gzip
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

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


def events_of(readbench, category):
    events = json.loads((readbench.folder / "trace.json").read_text())["traceEvents"]
    return [event for event in events if event.get("cat") == category]


def start(readbench, *words, env=None):
    return subprocess.Popen([readbench.path, *words], cwd=readbench.folder, stdin=subprocess.PIPE, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.PIPE, env={**os.environ, **(env or {})})


DENSE = "--dtype u8 --layout dense"


@pytest.mark.parametrize("action, name, count, flags", [
    ("rows", "read_rows", 8, f"--shape 8x100 {DENSE} --pitch 256 --reads 8 --host-memory pageable --dest reused"
                             " --mode per-core"),
    ("async", "read_without_blocking", 8, f"--shape 8x100 {DENSE} --reads 8 --host-memory pageable --dest reused"
                                          " --mode batched"),
    ("rectangle", "read_rectangle", 1, f"--shape 8x100 {DENSE} --pitch 256 --host-memory pageable"),
    ("fresh", "read_all", 1, f"--shape 1x4194304 {DENSE} --host-memory pageable --dest fresh"),
    ("huge", "read_all", 1, f"--shape 1x4194304 {DENSE} --host-memory pageable --dest fresh"),
    ("used", "read_all", 1, f"--shape 1x4194304 {DENSE} --host-memory pageable --dest reused"),
    ("fresh rows", "read_all", 1024, f"--shape 1024x4096 {DENSE} --reads 1024 --host-memory pageable --dest fresh"),
    ("huge rows", "read_all", 64, f"--shape 64x65536 {DENSE} --reads 64 --host-memory pageable --dest fresh"),
    ("pinned", "read_into_pinned", 1, f"--shape 1x4096 {DENSE} --host-memory pinned"),
    ("map", "map", 1, f"--shape 1x4096 {DENSE} --host-memory pinned"),
])
def test_each_kind_of_read_is_recorded_with_its_caller(readbench, subject, action, name, count, flags):
    found = recorded(readbench, subject, action)
    (site,) = found["sites"]
    assert (site["name"], site["count"]) == (name, count) and site["flags"].startswith(flags)
    assert readbench.json("inspect", "trace.json") == {**found, "command": "inspect"}


@pytest.mark.parametrize("action, uploads, reads", [("svm", [4096], [1000, 200]), ("image", [200], [200, 200])])
def test_svm_and_images_are_recorded(readbench, subject, action, uploads, reads):
    if readbench(action, program=subject, code=None).returncode == 77:
        pytest.skip("the device lacks them")
    recorded(readbench, subject, action)
    copies = events_of(readbench, "gpu_memcpy")
    assert [copy["args"]["bytes"] for copy in copies if "HtoD" in copy["name"]] == uploads
    assert [copy["args"]["bytes"] for copy in copies if "DtoH" in copy["name"]] == reads


def test_each_command_has_its_call_and_each_wait_what_it_waits_for(readbench, subject):
    recorded(readbench, subject, "queues")
    calls = [(call["name"], call["args"].get("after")) for call in events_of(readbench, "opencl_runtime")]
    assert calls == [("clEnqueueFillBuffer", ""), ("clEnqueueWriteBuffer", ""), ("clEnqueueReadBuffer", "1"),
                     ("clWaitForEvents", "2"), ("clWaitForEvents", None), ("clFinish", "2"), ("clFinish", "1")]
    commands = events_of(readbench, "gpu_transfer") + events_of(readbench, "gpu_memcpy")
    assert [(each["args"]["correlation"], each["args"]["stream"]) for each in commands] == [(0, 0), (1, 0), (2, 1)]


def test_a_site_is_a_call_stack_and_has_the_users_line(readbench, subject):
    sites = recorded(readbench, subject, "places")["sites"]
    assert {site["name"]: (site["count"], site["bytes"]) for site in sites} == {
        "fetch, from solve": (3, 3), "fetch, from report": (3, 6), "fetch, from descend": (3, 9)}
    source = Path(__file__).with_name("opencl_subject.cpp")
    (line,) = [number for number, text in enumerate(source.read_text().splitlines(), 1) if "the line of fetch" in text]
    assert all(site["location"].endswith(f"/{source.name}:{line}") for site in sites)


def test_a_program_that_was_replaced_meanwhile_gets_no_wrong_names(readbench, subject):
    shutil.copy(subject, readbench.folder / "copy")
    (site,) = recorded(readbench, "sh", "-c", "./copy rectangle; touch -d 2001-01-01 copy")["sites"]
    assert site["name"].startswith("copy+0x") and site["location"] is None


PYTHON_SUBJECT = """
import ctypes, os
cl = ctypes.CDLL("libOpenCL.so.1")
Handle, Size = ctypes.c_void_p, ctypes.c_size_t
cl.clCreateContext.restype = cl.clCreateCommandQueue.restype = cl.clCreateBuffer.restype = Handle
platform, device = Handle(), Handle()
cl.clGetPlatformIDs(1, ctypes.byref(platform), None)
cl.clGetDeviceIDs(platform, Size(0xFFFFFFFF), 1, ctypes.byref(device), None)
context = Handle(cl.clCreateContext(None, 1, ctypes.byref(device), None, None, None))
queue = Handle(cl.clCreateCommandQueue(context, device, Size(0), None))
buffer = Handle(cl.clCreateBuffer(context, Size(1), Size(8), None, None))
def loss(): cl.clEnqueueReadBuffer(queue, buffer, 1, Size(0), Size(4), ctypes.byref(Size()), 0, None, None)
for _ in range(30): loss()
os._exit(0)
"""


def test_a_python_program_has_its_own_lines(readbench, subject):
    if b"__asan_init" in (readbench.build / "lib" / "readbench" / "opencl_layer.so").read_bytes():
        pytest.skip("Python cannot load a layer that needs a sanitizer")
    (readbench.folder / "train.py").write_text(PYTHON_SUBJECT)
    (site,) = recorded(readbench, sys.executable, "train.py")["sites"]
    assert site["name"].startswith("loss") and (site["location"], site["count"]) == ("train.py:12", 30)


def test_the_layer_has_the_entry_points_of_newer_loaders(readbench, subject):
    symbols = readbench("-D", "--defined-only", readbench.build / "lib/readbench/opencl_layer.so", program="nm").stdout
    assert {"clGetLayerInfo", "clInitLayer", "clInitLayerWithProperties", "clDeinitLayer"} <= set(symbols.split())


def test_a_recording_of_the_first_release_opens_whole(readbench):
    found = readbench.json("inspect", Path(__file__).parent / "data" / "recording-2dc3cf7.json")
    assert {site["name"]: (site["count"], site["bytes"]) for site in found["sites"]} == {
        "Camera::read_rows": (8, 24000), "read_into_new_pages": (1, 4194304), "read_rectangle": (1, 800),
        "read_without_blocking": (8, 800)}
    flags = {site["name"]: site["flags"] for site in found["sites"]}
    assert "--dest fresh" in flags["read_into_new_pages"] and "--pitch 256" in flags["read_rectangle"]
    assert found["complete"] and not found["notes"]


def test_threads_and_child_processes_are_recorded(readbench, subject):
    found = recorded(readbench, "sh", "-c", '"$0" threads & "$0" rows; wait', subject)
    assert sorted(site["count"] for site in found["sites"]) == [8, 32]
    assert len({site["process"] for site in found["sites"]}) == 2
    events = json.loads((readbench.folder / "trace.json").read_text())["traceEvents"]
    assert len({event["tid"] for event in events if event["name"] == "clEnqueueReadBuffer"}) == 5
    assert all(isinstance(event["pid"], int) and isinstance(event["tid"], int) for event in events)


def test_a_child_that_outlives_its_launcher_is_recorded_to_its_end(readbench, subject):
    found = recorded(readbench, "sh", "-c", 'trap "exit 0" USR1; "$0" outlive & wait', subject)
    assert found["readbacks"]["count"] == 16 and found["complete"]


def test_so_is_one_that_begins_after_its_launcher_has_ended(readbench, subject):
    assert recorded(readbench, "sh", "-c", '(sleep 0.2; setsid "$0" rows) &', subject)["readbacks"]["count"] == 8


def test_a_server_that_is_left_running_is_named_and_not_waited_for(readbench, subject):
    done = readbench(*OPENCL, "--json", "--", "sh", "-c", 'sleep 60 >&- 2>&- & echo $! >id; "$0" rows', subject)
    server = int((readbench.folder / "id").read_text())
    os.kill(server, signal.SIGKILL)
    assert f"sleep ({server})" in json.loads(done.stdout)["notes"][0]


@pytest.mark.parametrize("script, cause", [
    ('exec "$0" crash', "signal 9"),
    ('"$0" rows; exit 5', "exited with 5"),
    ('ulimit -f 512; "$0" many && echo ended', "stopped early"),
    ('"$0" rows; ulimit -f 64; "$0" rows', "stopped early"),
])
def test_a_recording_that_is_cut_short_never_passes_for_whole(readbench, subject, script, cause):
    done = readbench(*OPENCL, "-o", "trace.json.gz", "--out", "results", "--", "sh", "-c", script, subject, code=3)
    assert cause in done.stderr and done.stdout == ("ended\n" if "many" in script else "")
    assert gzip.decompress((readbench.folder / "trace.json.gz").read_bytes()).startswith(b"{")
    found = readbench.json("inspect", "trace.json.gz")
    assert found["readbacks"]["count"] >= 8 and not found["complete"] and cause in found["notes"][0]
    assert cause in readbench("inspect", "trace.json.gz", "--out", "results", code=3).stderr
    assert not list(readbench.folder.glob("results/*"))


def test_diagnose_says_that_its_recording_was_cut_short(readbench, subject):
    recorded(readbench, subject, "crash", code=3)
    done = readbench("diagnose", "--from", "trace.json", "--device", "soft", "--time", "0.01")
    assert "signal 9" in done.stdout + done.stderr


@pytest.mark.parametrize("flags, older", [([], False), (["-o", "t.json"], False), (["-o", "t.json"], True)])
def test_recordings_at_once_each_leave_a_file(readbench, subject, flags, older):
    if older:
        (readbench.folder / "t.json").write_text("older")
    runs = [start(readbench, *OPENCL, *flags, "--", "sh", "-c", 'echo; read go; "$0" "$1"', subject, action)
            for action in ("rows", "map")]
    for run in runs:
        run.stdout.readline()
    for run in runs:
        run.stdin.write("\n")
        run.stdin.flush()
    for run in runs:
        run.communicate()
    assert [run.returncode for run in runs] == [0, 0]
    counts = [readbench.json("inspect", path)["readbacks"]["count"] for path in readbench.folder.iterdir()]
    assert sorted(counts) == [1, 8]


def test_a_signal_after_the_programs_end_waits_until_the_trace_is_saved(readbench, subject):
    os.mkfifo(readbench.folder / "pipe")
    (readbench.folder / "scratch").mkdir()
    with start(readbench, *OPENCL, "--quiet", "-o", "pipe", "--", subject, "many",
               env={"TMPDIR": str(readbench.folder / "scratch")}) as run, open(readbench.folder / "pipe") as pipe:
        run.send_signal(signal.SIGTERM)  # the trace is larger than the pipe, so it is still being written
        (readbench.folder / "trace.json").write_text(pipe.read())
    assert run.returncode == -signal.SIGTERM and not list(readbench.folder.glob("scratch/*"))
    assert readbench.json("inspect", "trace.json")["readbacks"]["count"] == 3000


def test_a_named_file_is_replaced_with_its_permissions(readbench, subject):
    trace = readbench.folder / "trace.json"
    trace.write_text("older")
    trace.chmod(0o640)
    recorded(readbench, subject, "rows")
    assert len(events_of(readbench, "gpu_memcpy")) == 8 and trace.stat().st_mode & 0o777 == 0o640


def test_the_program_sees_nothing_and_its_environment_is_not_kept(readbench, subject):
    scratch = readbench.folder / "scratch"
    scratch.mkdir()
    for name in ("readbench-trace.json", "readbench-trace-2.json"):
        done = readbench(*OPENCL, "--", subject, "look", env={"TOKEN": "SECRET", "TMPDIR": str(scratch)})
        assert done.stdout == readbench("look", program=subject).stdout and "No readback" in done.stderr
        assert "SECRET" not in (readbench.folder / name).read_text()
    assert not list(scratch.iterdir())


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


def test_an_older_trace_does_not_stay_as_if_it_were_new(readbench, no_nsys):
    (readbench.folder / "t.json").write_text("older")
    assert "t.json.old" in readbench("record", "-o", "t.json", "--", "/bin/true", env=no_nsys).stderr
    assert {path.name: path.read_text() for path in readbench.folder.iterdir()} == {"t.json.old": "older"}


@pytest.mark.parametrize("words", [
    ["-o", "mine", "--", "./mine"],
    ["--html", "mine", "--", "./mine"],
    ["-o", "mine", "--", "/bin/sh", "mine"],
    ["-o", "./mine", "--", "/bin/touch", "--reference=mine", "ran"],
])
def test_neither_the_program_nor_its_files_are_replaced(readbench, no_nsys, words):
    program = readbench.folder / "mine"
    program.write_text("#!/bin/sh\n: >ran\n")
    program.chmod(0o755)
    assert "would replace the input" in readbench("record", *words, code=2, env=no_nsys).stderr
    assert list(readbench.folder.iterdir()) == [program] and program.read_text().startswith("#!")


@pytest.mark.parametrize("words, code, message", [
    ([], 2, "no program"),
    (["--", "./absent"], 2, "no such executable"),
    (["-o", "absent/trace.json", "--", "/bin/touch", "ran"], 2, "cannot write"),
    (["-o", "t", "--html", "./t", "--", "/bin/touch", "ran"], 2, "would replace"),
    (["--recorder", "nsys", "--", "/bin/touch", "ran"], 4, "not on the PATH"),
    (["--out", "results", "--", "/bin/true"], 4, "nothing for --out"),
    (["--", "/bin/sh", "-c", "exit 7"], 3, "exited with 7"),
])
def test_exit_codes(readbench, no_nsys, words, code, message):
    assert message in readbench("record", *words, code=code, env=no_nsys).stderr
    assert not (readbench.folder / "ran").exists()


# As the real one does, it talks on stdout, keeps a report in TMPDIR, runs the program in a session of its own, and
# dies of signals. It leaves exported.sqlite as its database.
STAND_IN = """#!/bin/sh
while [ "$1" != -o ]; do shift; done
report=$2; shift 2
echo Collecting data...
env >"$TMPDIR/nsys-report.qdstrm"
setsid "$@"; code=$?
cp exported.sqlite "$report.sqlite"
exit $code
"""


@pytest.fixture
def stand_in(readbench):
    script = readbench.folder / "nsys"
    script.write_text(STAND_IN)
    script.chmod(0o755)
    nsight_database(readbench.folder / "exported.sqlite", "INSERT INTO StringIds VALUES (9, 'SECRET');")
    return {"PATH": f"{readbench.folder}:{os.environ['PATH']}"}


@pytest.fixture(params=["no nsys", "stand-in", "real nsys"])
def any_recorder(request, readbench):
    (readbench.folder / "scratch").mkdir()
    if request.param != "real nsys":
        env = request.getfixturevalue("no_nsys" if request.param == "no nsys" else "stand_in")
    elif nsys := os.environ.get("READBENCH_TEST_NSYS"):
        env = {"PATH": f"{Path(nsys).parent}:{os.environ['PATH']}"}
    else:
        pytest.skip("READBENCH_TEST_NSYS is not set")
    yield {**env, "TMPDIR": str(readbench.folder / "scratch")}
    assert not list(readbench.folder.glob("scratch/*"))


def test_stdout_is_the_programs_alone_or_else_the_answers(readbench, any_recorder):
    program = ["--", "/bin/sh", "-c", 'read word; echo "$word" "$1" "$TMPDIR"', "-", "a  b"]
    printed = f"typed a  b {any_recorder['TMPDIR']}\n"
    assert readbench("record", *program, env=any_recorder, input="typed").stdout == printed
    done = readbench("record", "--json", *program, env=any_recorder, input="typed")
    assert json.loads(done.stdout)["command"] == "record" and done.stderr.startswith(printed)


@pytest.mark.parametrize("number, code, output", [(signal.SIGUSR1, 0, "caught\n"), (signal.SIGTERM, 143, "")])
def test_a_signal_reaches_the_program(readbench, any_recorder, number, code, output):
    script = ("import signal as s; s.pthread_sigmask(s.SIG_BLOCK, [s.SIGUSR1]); print(flush=True);"
              "s.sigtimedwait([s.SIGUSR1], 60) and print('caught')")
    with start(readbench, "record", "--", sys.executable, "-c", script, env=any_recorder) as run:
        run.stdout.readline()
        run.send_signal(number)
        assert (run.communicate()[0], run.returncode) == (output, code)


def test_a_signal_ends_the_wait_for_what_the_program_left_running(readbench, any_recorder):
    script = ("import os, time; parent = os.getpid(); os.fork() and os._exit(0); os.setsid()\n"
              "while os.path.exists(f'/proc/{parent}'): time.sleep(0.01)\n"
              "time.sleep(0.2); print(os.getpid(), flush=True); os.close(1); os.close(2); time.sleep(600)")
    with start(readbench, "record", "--", sys.executable, "-c", script, env=any_recorder) as run:
        left = int(run.stdout.readline())
        run.send_signal(signal.SIGTERM)
        try:
            assert run.wait(timeout=60) == 143
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.kill(left, signal.SIGKILL)


def test_only_the_events_of_nsys_are_kept(readbench, stand_in):
    readbench("record", "-o", "trace.json", "--", "true", env=stand_in)
    assert "SECRET" not in (readbench.folder / "trace.json").read_text()
    assert readbench.json("inspect", "trace.json")["sites"] == readbench.json("inspect", "exported.sqlite")["sites"]


def test_opencl_is_recorded_under_nsys_too(readbench, subject, any_recorder):
    done = readbench("record", "--json", "--", subject, "fresh rows", env=any_recorder)
    assert json.loads(done.stdout)["readbacks"]["count"] == 1024


def test_an_nsys_that_fails_is_a_failure(readbench, stand_in):
    (readbench.folder / "exported.sqlite").unlink()
    assert "nsys left no usable database" in readbench("record", "--", "true", env=stand_in, code=3).stderr
    (readbench.folder / "nsys").write_text("#!/bin/sh\necho Network is unreachable; exit 1\n")
    assert "did not start the program (Network is" in readbench("record", "--", "true", env=stand_in, code=3).stderr


@pytest.mark.parametrize("words", [
    ["diagnose", "--from", "in", "--trace", "in"],
    ["padding", "--from", "in", "--html", "./in"],
    ["run", "readback", "--from", "in", "--benchmark_out=in"],
])
def test_no_command_replaces_the_trace_that_it_reads(readbench, words):
    trace = Path(shutil.copy(Path(__file__).parent / "data" / "recording-2dc3cf7.json", readbench.folder / "in"))
    before = trace.read_bytes()
    assert "would replace the input" in readbench(*words, "--device", "soft", code=2).stderr
    assert trace.read_bytes() == before
