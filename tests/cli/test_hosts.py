"""Difficult hosts, for real. Each gives a labelled result or a clear refusal.

The tests that change a hugepage pool, make a cgroup or mount a disk run only as root with READBENCH_TEST_SYSTEM=1.
They put everything back.
"""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

CPUS = sorted(os.sched_getaffinity(0))
COPY = ["run", "copy.*memcpy.*cold", "--bytes", "8MiB", "--case-time", "0.001"]
LONG = [
    "run",
    "dispatch/generate",
    "--case-time",
    "0.3",
    "--repetitions",
    "50",
    "--benchmark_enable_random_interleaving=true",
]
POOL = Path("/sys/kernel/mm/hugepages/hugepages-2048kB")

changes_the_system = pytest.mark.skipif(
    os.geteuid() != 0 or os.environ.get("READBENCH_TEST_SYSTEM") != "1", reason="needs root and READBENCH_TEST_SYSTEM=1"
)
needs_two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")


def restricted(readbench, what):
    return [readbench.build / "bin" / "restrict_self", what]


def check_of(readbench, name, **options):
    (check,) = [check for check in readbench.json("doctor", **options)["checks"] if check["name"] == name]
    return check


def assert_doctor_warns(readbench, name, **options):
    check = check_of(readbench, name, **options)
    assert not check["ok"] and check["fix"]


def only_case(readbench):
    (rows,) = readbench.cases().values()
    return rows


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def started(readbench, *words):
    process = subprocess.Popen(
        [readbench.path, *words], cwd=readbench.folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def cgroup(controller, v1_files, v2_files):
    """Yields a prefix that runs a command in a new group with these limits."""
    own = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    v1 = [names for names in own if controller in names.split(",")]
    base = Path("/sys/fs/cgroup")
    parent = base / controller / own[v1[0]][1:] if v1 else base / "unified" if (base / "unified").is_dir() else base
    group, control, enabled_here = parent / f"readbench-test-{os.getpid()}", parent / "cgroup.subtree_control", False
    try:
        try:
            if not v1 and controller not in control.read_text().split():
                control.write_text(f"+{controller}")
                enabled_here = True
            group.mkdir()
            for name, value in (v1_files if v1 else v2_files).items():
                (group / name).write_text(str(value))
        except OSError as error:
            pytest.skip(f"cannot make a {controller} cgroup: {error}")
        yield ["sh", "-c", f'echo $$ > {group}/cgroup.procs && exec "$@"', "-"]
    finally:
        if group.exists():
            group.rmdir()
        if enabled_here:
            control.write_text(f"-{controller}")


@pytest.fixture
def pool_of_16(readbench):
    before = (POOL / "nr_hugepages").read_text()
    if int(before) != 0:
        pytest.skip("somebody else has a pool")
    try:
        if (
            readbench("reserve", "2m", 16, program=readbench.source / "scripts" / "hugepages.sh", code=None).returncode
            != 0
        ):
            pytest.skip("the pool cannot be filled")
        yield
    finally:
        (POOL / "nr_hugepages").write_text(before)


def test_one_cpu_and_no_root(readbench):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        readbench.folder, readbench.path = Path(folder), shutil.copy(readbench.path, folder)
        limits = {"prefix": ["taskset", "-c", CPUS[-1]], **({"user": 65534} if os.geteuid() == 0 else {})}
        readbench("diagnose", "--shape", "2048x3", "--time", "0.01", "--name", "d", **limits)
        for rows in readbench.cases("d").values():
            assert (rows["threads_pinned"], rows["cpu_min"], rows["cpu_max"]) == (1, CPUS[-1], CPUS[-1])
            assert rows["peak_memory_bytes"] > 0
        pipeline = ["run", "pipeline.*per-core|launch", "--bytes", "1MiB", "--cores", "8", "--case-time", "0.001"]
        assert "take turns" in readbench(*pipeline, "--name", "p", **limits).stderr
        assert len(readbench.cases("p")) == 2
        readbench(*pipeline, "--strict", code=3, **limits)
        assert_doctor_warns(readbench, "cpus", **limits)


def test_mbind_and_move_pages_denied(readbench):
    prefix = restricted(readbench, "numa")
    assert "mbind was refused" in readbench(*COPY, prefix=prefix).stderr
    assert only_case(readbench)["source_bound"] == 0
    assert "placement is not verified" in readbench(*COPY, "--strict", prefix=prefix, code=3).stderr
    assert_doctor_warns(readbench, "binding", prefix=prefix)


@needs_two_cpus
def test_pinning_denied(readbench):
    prefix = restricted(readbench, "affinity")
    assert "did not stay pinned" in readbench(*COPY, prefix=prefix).stderr
    assert only_case(readbench)["threads_pinned"] == 0
    assert_doctor_warns(readbench, "pinning", prefix=prefix)


def test_transparent_huge_pages_off(readbench):
    prefix = restricted(readbench, "thp")
    readbench(*COPY, prefix=prefix)
    (case,) = readbench.config()["cases"].values()
    assert (case["pages"], only_case(readbench)["source_huge_fraction"]) in (("4k", 0), ("2m", 1))
    assert "--pages 4k" in readbench(*COPY, "--pages", "thp", prefix=prefix, code=4).stderr
    assert_doctor_warns(readbench, "thp", prefix=prefix)
    assert "dest-huge" in readbench.json("ceiling", "--bytes", "64KiB", "--time", "0.01", prefix=prefix)["skipped"]


@needs_two_cpus
def test_affinity_changed_during_a_run(readbench):
    with started(
        readbench, "run", "copy.*memcpy.*cold", "--bytes", "32MiB", "--case-time", "1.5", "--cpus", str(CPUS[0])
    ) as process:
        wait_for(
            lambda: list(readbench.folder.glob("results/run_*")) and os.sched_getaffinity(process.pid) == {CPUS[0]}
        )
        os.sched_setaffinity(process.pid, {CPUS[1]})
        assert "did not stay pinned" in process.communicate()[1] and process.returncode == 0
    assert (only_case(readbench)["threads_pinned"], only_case(readbench)["cpu_max"]) == (0, CPUS[1])


def test_a_busy_neighbour(readbench):
    with subprocess.Popen(
        ["taskset", "-c", str(CPUS[0]), "timeout", "20", "sh", "-c", "while :; do :; done"]
    ) as neighbour:
        try:
            assert_doctor_warns(readbench, "neighbours", prefix=["taskset", "-c", CPUS[0]])
            done = readbench(*COPY, "--case-time", "0.4", "--cpus", CPUS[0])
        finally:
            neighbour.terminate()
    if check_of(readbench, "lost time")["ok"]:
        assert "the host is busy" in done.stderr and readbench.config()["busy_host"] is True
        assert "samples_set_aside" in only_case(readbench)


@pytest.mark.parametrize("tunables", ["", "glibc.malloc.mmap_threshold=131072"])
def test_a_vector_takes_the_page_faults_that_it_does_in_an_ordinary_loop(readbench, tunables):
    """One buffer is recycled up to 32 MiB, and two of like size are not. The large ones go first, to leave a mark."""
    env = {"GLIBC_TUNABLES": tunables}
    shapes = [
        "4200x4096-bf16-row", "3000x2048-bf16-row", "1024x1024-bf16-tile", "65536x1-bf16-tile", "256x256-f32-tile"
    ]
    workloads = ",".join(f"{shape}-a32-interleaved-8x8" for shape in shapes)
    readbench(
        "run", "strip-after", "--set", f"workload={workloads}", "--dest", "vector", "--case-time", "0.001", env=env
    )
    assert len(readbench.cases()) == len(shapes)
    always_huge = "always" in check_of(readbench, "thp")["finding"]
    for name, rows in readbench.cases().items():
        sizes = [int(rows["useful_bytes"])] + [int(rows["moved_bytes"])] * ("-tile-" in name)
        ordinary = int(readbench(*sizes, program=readbench.build / "bin" / "ordinary_loop", env=env).stdout)
        if always_huge:
            assert (rows["page_faults"] > 2) == (ordinary > 2), name  # huge pages fall where the addresses allow
        else:
            assert rows["page_faults"] == pytest.approx(ordinary, rel=0.02, abs=3), name


def test_every_kind_of_destination_has_its_node_verified(readbench):
    kinds = "reused,fresh,zeroed,vector,malloc,pool"
    readbench(*COPY, "--bytes", "1MiB", "--set", f"dest={kinds}")
    nodes = [rows.get("destination_node") for rows in readbench.cases().values()]
    assert nodes == [rows.get("source_node") for rows in readbench.cases().values()] and len(nodes) == 6


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_the_finished_rows_in_valid_files(readbench, number):
    with started(readbench, *LONG) as process:
        wait_for(lambda: list(readbench.folder.glob("results/run_*")) and len(readbench.cases()) >= 2)
        process.send_signal(number)
        assert process.wait(30) == (-number if number == signal.SIGKILL else 128 + number)
    assert len(readbench.cases()) >= 2 and all(
        {"time(s)", "cpu_max"} <= set(rows) for rows in readbench.cases().values()
    )
    assert readbench.config()["complete"] is False
    assert len(list(readbench.folder.glob("results/*.csv"))) == 2


def test_ctrl_c_in_a_question_gives_no_verdict(readbench):
    with started(readbench, "ceiling", "--bytes", "64KiB", "--time", "10") as process:
        wait_for(lambda: list(readbench.folder.glob("results/run_*")) and readbench.cases())
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    assert len(readbench.cases()) > 5 and "verdict" not in readbench.config()


def test_runs_into_one_folder_at_once_keep_apart(readbench):
    processes = [
        subprocess.Popen(
            [readbench.path, "run", "generate.*gather", "--cores", str(cores), "--case-time", "0.05", "--quiet"],
            cwd=readbench.folder,
            stdout=subprocess.DEVNULL,
        )
        for cores in range(1, 7)
    ]
    assert [process.wait() for process in processes] == [0] * 6
    names = [path.stem.removeprefix("run_") for path in readbench.folder.glob("results/run_*")]
    assert len({case for name in names for case in readbench.cases(name)}) == 6
    assert all(set(readbench.cases(name)) == set(readbench.config(name)["cases"]) for name in names)


@pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
@pytest.mark.parametrize("words", [COPY, ["padding", "--shape", "64x3", "--time", "0.01"]])
def test_a_stdout_that_takes_nothing_is_exit_3_and_the_results_are_whole(readbench, words, redirection):
    assert (
        "cannot write to stdout"
        in readbench(*words, prefix=["sh", "-c", f'exec "$@" {redirection}', "-"], code=3).stderr
    )
    assert readbench.cases() and readbench.config()["complete"]


def test_a_limit_on_address_space(readbench):
    assert "ulimit -v" in readbench("ceiling", "--bytes", "512MiB", prefix=["prlimit", "--as=400000000"], code=4).stderr


@changes_the_system
def test_a_disk_that_fills_up_keeps_the_last_whole_files(readbench):
    script = """mkdir disk && mount -t tmpfs -o size=48k none disk || exit 77
        "$@" --out disk; code=$?; cp -r disk results; exit $code"""
    done = readbench(
        "run", "dispatch/generate", "--case-time", "0.001", prefix=["unshare", "-m", "sh", "-c", script, "-"], code=None
    )
    if done.returncode in (1, 77):
        pytest.skip("cannot mount a disk")
    assert done.returncode == 3 and "No space left" in done.stderr
    assert 0 < len(readbench.cases()) < 12 and readbench.config()["complete"] is False
    assert len(list((readbench.folder / "results").iterdir())) == 2


@changes_the_system
def test_a_memory_limit(readbench):
    with cgroup("memory", {"memory.limit_in_bytes": "160M"}, {"memory.max": "160M"}) as prefix:
        assert "cgroup" in readbench("diagnose", "--shape", "8192x8192", prefix=prefix, code=4).stderr
        assert_doctor_warns(readbench, "memory", prefix=prefix)
        readbench(
            "run",
            "copy.*memcpy.*cold",
            "--set",
            "bytes=100MiB,8MiB",
            "--case-time",
            "0.001",
            "--name",
            "r",
            prefix=prefix,
            code=4,
        )
        assert [rows["moved_bytes"] for rows in readbench.cases("r").values()] == [8 << 20]
    with cgroup("memory", {"memory.limit_in_bytes": "110M"}, {"memory.max": "110M"}) as prefix:
        answer = readbench.json("ceiling", "--bytes", "32MiB", "--time", "0.01", prefix=prefix)
        assert "cgroup" in answer["skipped"]["conditions"]


@changes_the_system
def test_a_cpu_quota_that_throttles(readbench):
    with cgroup("cpu", {"cpu.cfs_period_us": 20000, "cpu.cfs_quota_us": 5000}, {"cpu.max": "5000 20000"}) as prefix:
        assert "CPU quota" in readbench(*COPY, "--case-time", "0.5", prefix=prefix).stderr
        assert only_case(readbench)["throttled_periods"] > 0
        assert_doctor_warns(readbench, "cpu quota", prefix=prefix)


@changes_the_system
def test_a_pool_is_used_counted_and_outgrown(readbench, pool_of_16):
    readbench(*COPY, "--bytes", "30MiB", "--strict")
    rows = only_case(readbench)
    assert (rows["source_page_bytes"], rows["source_huge_fraction"]) == (2 << 20, 1)
    assert [case["pages"] for case in readbench.config()["cases"].values()] == ["2m"]
    assert rows["peak_memory_bytes"] > 60 << 20
    text = readbench(*COPY, "--bytes", "34MiB", "--pages", "2m", code=4).stderr
    assert "needs 17 free 2 MiB pages" in text and "the pool has 16" in text
    readbench(*COPY, "--bytes", "34MiB", "--name", "auto", "--out", "more")
    assert [case["pages"] for case in readbench.config("auto", "more")["cases"].values()] != ["2m"]


@changes_the_system
def test_a_pool_limited_by_a_cgroup(readbench, pool_of_16):
    with cgroup("hugetlb", {"hugetlb.2MB.limit_in_bytes": 4 << 20}, {"hugetlb.2MB.max": 4 << 20}) as prefix:
        assert "cgroup" in readbench(*COPY, "--pages", "2m", prefix=prefix, code=4).stderr
        readbench(*COPY, prefix=prefix)
        assert [case["pages"] for case in readbench.config()["cases"].values()] != ["2m"]


@pytest.mark.parametrize("command", ["diagnose", "ceiling", "sweep", "padding", "run"])
def test_an_empty_pool(readbench, command):
    if not POOL.exists() or int((POOL / "free_hugepages").read_text()) != 0:
        pytest.skip("the pool is not empty")
    text = readbench(command, "--pages", "2m", code=4).stderr
    assert "the pool has 0" in text and "hugepages.sh reserve 2m" in text
