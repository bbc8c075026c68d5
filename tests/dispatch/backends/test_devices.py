"""Real devices through the program: PoCL, the doubles, hosts without a driver, and the bundle."""

import os
import re
import subprocess
import tarfile

import pytest

SMALL = ("--shape", "1x1x256x8", "--cores", "4", "--time", "0.02")
QUESTIONS = {
    "diagnose": SMALL,
    "padding": SMALL,
    "sweep": ("--shape", "1x1x256x8", "--cores", "1,2,4,8", "--time", "0.02"),
    "ceiling": ("--bytes", "64KiB", "--time", "0.02"),
}
PITCHED = ("--shape", "10x100", "--dtype", "u8", "--layout", "dense", "--pitch", "128", "--time", "0.02")
READBACKS = ("run", "dispatch/readback", "--set", "bytes=4096", "--set", "cores=4", "--case-time", "0.005")


def entry_of(readbench, name, env=None):
    return next(device for device in readbench.json("doctor", env=env)["devices"] if device["name"] == name)


def require_plugin(readbench, backend):
    if not (readbench.build / "lib" / "readbench" / f"{backend}.so").exists():
        pytest.skip(f"this build has no {backend} plug-in")


def doubles(readbench, backend, **settings):
    """The environment in which the plug-in runs over its double, which exits with 70 after a leak."""
    require_plugin(readbench, backend)
    folder = readbench.build / "tests" / "dispatch" / "backends" / "runtimes"
    return {"LD_LIBRARY_PATH": str(folder),
            **{f"READBENCH_DOUBLE_{key.upper()}": str(value) for key, value in settings.items()}}


def timers_of(readbench, name, env=None):
    return {timer["name"]: timer["needs_fence"] for timer in entry_of(readbench, name, env)["timers"]}


def require_cupti(readbench):
    env = doubles(readbench, "cuda")
    if not any(name.startswith("libcupti") for name in os.listdir(env["LD_LIBRARY_PATH"])):
        pytest.skip("this build has no CUPTI")


@pytest.fixture
def opencl(readbench):
    require_plugin(readbench, "opencl")
    done = subprocess.run([readbench.build / "bin" / "devices_test", "--gtest_filter=None", "opencl:0"],
                          capture_output=True, text=True)
    if done.returncode == 77:
        pytest.skip(done.stdout)
    return "opencl:0"


def check_question(readbench, question, device, timer, env=None):
    readbench(question, *QUESTIONS[question], "--device", device, "--timing", timer, "--name", question,
              env=env)
    cases, notes = readbench.cases(question), readbench.config(question)["cases"]
    reads = {name: rows for name, rows in cases.items() if "commands" in rows}
    assert len(reads) >= 3
    assert all(rows["verified_bytes"] > 0 for rows in cases.values())
    for name, rows in reads.items():
        assert notes[name]["device"] == device and notes[name]["timer"] == timer
        assert notes[name]["driver"] and notes[name]["runtime"]
        assert rows["device_time(s)"] > 0 and rows["enqueue_time(s)"] > 0 and rows["host_only"] == 0
        assert (rows["induced_fences"] > 0) == (timer == "host")
    return cases


@pytest.mark.parametrize("timer", ["host", "event", "activity"])
@pytest.mark.parametrize("question", QUESTIONS)
def test_each_question_runs_on_opencl_under_each_timer(readbench, opencl, question, timer):
    arms = {name.rpartition("/arm:")[2] for name in check_question(readbench, question, opencl, timer)}
    assert arms >= {
        "diagnose": {"baseline", "pin-destination"},
        "padding": {"padded", "strip-after", "strip-fused", "pitched", "device-packed"},
        "sweep": {"total-per-core-4", "total-batched-4", "total-gather-4"},
        "ceiling": {"link-to-host-pinned", "link-to-host-registered", "link-to-device-pageable"},
    }[question]


@pytest.mark.parametrize("backend, timer", [("cuda", "activity"), ("cuda", "host"), ("hip", "event")])
def test_the_questions_run_over_the_doubles(readbench, backend, timer):
    if timer == "activity":
        require_cupti(readbench)
    for question in QUESTIONS:
        check_question(readbench, question, f"{backend}:0", timer, doubles(readbench, backend))


@pytest.mark.parametrize("memory", ["pinned", "pageable", "registered"])
@pytest.mark.parametrize("dest", ["reused", "fresh"])
def test_every_kind_of_host_memory_takes_every_strategy(readbench, memory, dest):
    readbench("padding", *SMALL, "--device", "cuda:0", "--host-memory", memory, "--dest", dest,
              env=doubles(readbench, "cuda"))
    cases = readbench.cases()
    assert any("strategy:pitched" in name for name in cases)
    assert all(rows["verified_bytes"] > 0 for rows in cases.values())


def test_without_fences_the_host_timer_gives_no_device_time(readbench, opencl):
    readbench(*READBACKS, "--device", opencl, "--timing", "host", "--fence", "off")
    cases = readbench.cases()
    assert len(cases) == 3  # gather-mapped needs pinned memory, and OpenCL has no graph or batch call
    for name, rows in cases.items():
        assert "device_time(s)" not in rows and rows["induced_fences"] == 0
        assert rows["verified_bytes"] == 4096 and rows["doorbells"] >= 1
        assert rows["uses_compute_units"] == ("mode:gather" in name)


def modes_in(cases):
    return {name.split("mode:")[1].split("/")[0] for name in cases}


@pytest.mark.parametrize("direction", ["to-host", "to-device"])
def test_every_mode_runs_in_both_directions(readbench, direction):
    readbench(*READBACKS, "--device", "cuda:0", "--host-memory", "pinned", "--set", f"direction={direction}",
              env=doubles(readbench, "cuda"))
    cases = readbench.cases()
    assert modes_in(cases) >= {"per-core", "batched", "gather", "graph", "gather-mapped"}
    assert all(rows["verified_bytes"] == 4096 for rows in cases.values())


@pytest.mark.parametrize("reads", ["1", "3", "10"])
def test_every_strategy_uploads_a_pitched_tensor(readbench, opencl, reads):
    readbench("padding", *PITCHED, "--reads", reads, "--direction", "to-device", "--device", opencl)
    cases = readbench.cases()
    assert {name.rpartition("/arm:")[2] for name in cases} >= {"strip-after", "pitched", "device-packed"}
    assert all("direction:to-device" in name for name in cases)
    assert all(rows["verified_bytes"] == 9 * 128 + 100 for rows in cases.values())


def test_scattered_blocks_are_uploaded(readbench, opencl):
    readbench("diagnose", "--blocks", "40", "--block-bytes", "100", "--direction", "to-device", "--device", opencl,
              "--time", "0.02")
    cases = readbench.cases()
    assert modes_in(cases) >= {"per-core", "batched", "gather"}
    assert all("direction:to-device" in name and rows["verified_bytes"] == 4000 for name, rows in cases.items())


def test_an_upload_that_cannot_be_is_refused_with_the_way_out(readbench, opencl):
    upload = ("diagnose", "--direction", "to-device")
    assert "soft takes no uploads" in readbench(*upload, *PITCHED, code=4).stderr
    assert "--layout dense" in readbench(*upload, *SMALL, "--device", opencl, code=4).stderr
    assert "both" in readbench("diagnose", "--direction", "both", "--device", opencl, code=2).stderr
    assert "both" in readbench(*READBACKS, "--set", "direction=both", "--device", opencl, code=2).stderr


@pytest.fixture(params=["opencl", "cuda", "hip"])
def run_on_device(request, readbench):
    """Runs a benchmark on the first of two devices of each back end, and gives its cases."""
    backend = request.param
    if backend == "opencl":
        request.getfixturevalue("opencl")
    env = {"POCL_DEVICES": "pthread pthread"} if backend == "opencl" else doubles(readbench, backend, devices=2)

    def run(benchmark, *sets):
        readbench("run", benchmark, "--device", f"{backend}:0", "--case-time", "0.002",
                  *(word for values in sets for word in ("--set", values)), env=env)
        return readbench.cases()

    run.backend = backend
    return run


def test_the_link_runs_each_way_and_both_by_each_engine_from_any_address(run_on_device):
    cases = run_on_device("dispatch/link", "bytes=5000", "offset=0,1", "engine=copy,kernel")
    assert len(cases) == 3 * (3 + 2) * 2 and sum("offset:1" in name for name in cases) == 15
    for name, rows in cases.items():
        both = "direction:both" in name
        assert rows["verified_bytes"] == (10000 if both else 5000)
        assert rows["uses_compute_units"] == ("engine:kernel" in name)
        assert not both or (rows["to_host(GB/s)"] > 0 and rows["to_device(GB/s)"] > 0 and 0 <= rows["overlap"] <= 1)


def test_each_direction_of_both_has_its_own_rate(readbench):
    # By the double's own clock, each copy takes 2 us and its planted time.
    done = readbench("run", "link.*both.*pinned", "--device", "cuda:0", "--bytes", "12000", "--case-time", "0.002",
                     "--timing", "host", env=doubles(readbench, "cuda", cost="copy:10000"))
    assert "one copy at a time" in done.stderr
    (rows,) = readbench.cases().values()
    for way in ("to_host", "to_device", "to_host_alone", "to_device_alone"):
        assert rows[f"{way}(GB/s)"] == pytest.approx(1, rel=1e-3)


def test_several_devices_copy_at_once_each_from_its_own_thread(run_on_device):
    cases = run_on_device("dispatch/link", "bytes=4", "with=all", "host-memory=pinned", "engine=copy,kernel")
    assert len(cases) == 2 * 2
    for rows in cases.values():
        assert rows["verified_bytes"] == rows["moved_bytes"] == 4 * rows["devices"] == 4 * rows["threads"] >= 8
        assert all(rows[f"{run_on_device.backend}-{index}(GB/s)"] > 0 for index in (0, 1))


def test_the_other_devices_are_named_or_refused(readbench):
    link = ("run", "link.*to-host.*pinned", "--bytes", "4", "--case-time", "0.002", "--device")
    env = doubles(readbench, "cuda", devices=3)
    readbench(*link, "cuda:2, cuda:0,cuda:2", "--set", "with=cuda:0+cuda:2", "--trace", "trace.json", env=env)
    assert [name.split("/with:")[1] for name in readbench.cases()] == [
        "cuda-0+cuda-2/device:cuda-2", "cuda-0+cuda-2/device:cuda-0"]
    assert all(rows["devices"] == 2 and "cuda-1(GB/s)" not in rows for rows in readbench.cases().values())
    assert "no device beside cuda:0" in readbench(*link, "cuda:0", "--set", "with=cuda:0", env=env, code=4).stderr
    assert "cuda:0 to cuda:2" in readbench(*link, "cuda:0", "--set", "with=cuda:3", env=env, code=4).stderr
    assert "joined by +" in readbench(*link, "cuda:0", "--set", "with=cuda:all", env=env, code=2).stderr


def test_a_small_read_always_has_its_tail(run_on_device):
    cases = run_on_device("dispatch/latency", "bytes=4", "load-bytes=64KiB", "host-memory=pinned")
    assert len(cases) == 4
    for name, rows in cases.items():
        assert rows["reads"] >= 100 and rows["time_p99(s)"] >= rows["time(s)"] and rows["verified_bytes"] == 4
        assert ("load_time(s)" in rows) == ("load:none" not in name)


def test_a_small_read_waits_for_a_load_on_its_own_engine(readbench):
    env = doubles(readbench, "cuda", cost="copy:1:1024:3000000")
    output = readbench.json("run", "latency.*load:to-host.*pinned", "--bytes", "4", "--set", "load-bytes=1024",
                            "--device", "cuda:0", "--case-time", "0.002", env=env)
    (rows,) = readbench.cases().values()
    # The double cannot end the load sooner. The read is timed from a little later, and never for longer.
    assert rows["load_time(s)"] >= max(3e-3, rows["time(s)"]) and rows["time(s)"] > rows["load_time(s)"] / 2
    assert output["benchmarks"][0]["time_p99(s)"] == pytest.approx(rows["time_p99(s)"])


def test_launches_run_by_arguments_depth_and_mode(run_on_device):
    cases = run_on_device("dispatch/launch", "arguments=0,64", "depth=1,48", "mode=per-core,graph")
    assert len(cases) == (4 if run_on_device.backend == "opencl" else 8)
    assert f"dispatch/launch/device:{run_on_device.backend}-0" in cases
    for name, rows in cases.items():
        assert rows["commands"] == 1 and rows["doorbells"] == pytest.approx(1 / 48 if "depth" in name else 1)
        assert rows["enqueue_time(s)"] > 0 and rows["verified_bytes"] == (8 if "arguments" in name else 0)


def test_soft_launches_at_any_depth_and_names_what_it_lacks(readbench):
    done = readbench("run", "dispatch/launch", "--set", "depth=1,48", "--set", "arguments=0,2", "--case-time", "0.002")
    assert list(readbench.cases()) == ["dispatch/launch/device:soft", "dispatch/launch/depth:48/device:soft"]
    assert all(rows["commands"] == 1 and rows["enqueue_time(s)"] > 0 for rows in readbench.cases().values())
    assert "left out 2 cases: soft has no kernel to take arguments" in done.stderr
    assert "0, 1, 2, 4" in readbench("run", "dispatch/launch", "--set", "arguments=3", code=2).stderr


def test_a_buffer_is_acquired_by_every_method(run_on_device):
    threads = min(2, len(os.sched_getaffinity(0)))
    cases = run_on_device("hugepage/acquire", "bytes=1,1000001", f"threads=1,{threads}")
    assert len(cases) == 2 * (3 * 2 * threads + 1)
    for name, rows in cases.items():
        assert rows["release_time(s)"] > 0 and f"bytes:{rows['verified_bytes']:.0f}/" in name
        if "bytes:1000001/pages:4k" in name and "method:touch" in name and os.sysconf("SC_PAGESIZE") == 4096:
            assert rows["page_faults"] >= 245 and rows["source_huge_fraction"] == 0


@pytest.mark.parametrize("pages", ["auto", "4k", "2m"])
def test_a_buffer_that_the_host_cannot_hold_is_never_touched(readbench, pages):
    done = readbench("run", "hugepage/acquire", "--bytes", "900000GiB", "--pages", pages, code=4)
    assert "needs" in done.stderr


def test_a_list_names_the_modes_that_it_leaves_out(readbench, opencl):
    done = readbench(*READBACKS[:-2], "--device", opencl, "--list")
    assert modes_in(done.stdout.split()) == {"per-core", "batched", "gather"}
    for reason in ("has no mode batch-api", "has no mode graph", "gather-mapped needs --host-memory"):
        assert reason in done.stderr


def test_a_small_rate_is_printed_in_plain_digits(readbench):
    done = readbench("run", "link.*to-host.*pinned", "--bytes", "4", "--device", "cuda:0", "--case-time", "0.002",
                     "--repetitions", "2", env=doubles(readbench, "cuda", cost="copy:80000"))
    rates = re.findall(r"moved\(GB/s\)=(\S+)", done.stdout)
    assert len(rates) == 6 and rates[0].startswith("0.0000") and all(re.fullmatch(r"[\d.]+%?", rate) for rate in rates)


def test_a_batch_call_that_is_a_loop_is_said_to_be(readbench):
    readbench(*READBACKS, "--device", "hip:0", env=doubles(readbench, "hip", runtime_version=70253211))
    assert "batch-api" in modes_in(readbench.cases())
    assert any("only loops over its copies" in warning for warning in readbench.config()["warnings"])


@pytest.mark.parametrize("backend", ["cuda", "hip"])
def test_without_a_driver_the_exit_is_4_with_the_runtimes_reason(readbench, backend):
    require_plugin(readbench, backend)
    entry = entry_of(readbench, f"{backend}:0")
    if entry["available"]:
        pytest.skip(f"this host has a {backend} device")
    assert f"{backend}GetDeviceCount failed" in entry["reason"] and f"{backend}Error" in entry["reason"]
    for words in (("diagnose", "--device", f"{backend}:0"), (*READBACKS, "--device", f"{backend}:all")):
        assert f"{backend}GetDeviceCount failed" in readbench(*words, code=4).stderr
    assert not any("device:soft" in path.read_text() for path in readbench.folder.glob("results/*"))


def test_without_cupti_only_the_activity_timer_goes(readbench, tmp_path):
    require_cupti(readbench)
    env = doubles(readbench, "cuda")
    assert timers_of(readbench, "cuda:0", env) == {"host": True, "event": False, "activity": False}
    # A file of that name that does not load hides the real one too.
    (name,) = (name for name in os.listdir(env["LD_LIBRARY_PATH"]) if name.startswith("libcupti"))
    (tmp_path / name).write_text("not a library")
    env["LD_LIBRARY_PATH"] = f"{tmp_path}:{env['LD_LIBRARY_PATH']}"
    assert timers_of(readbench, "cuda:0", env) == {"host": True, "event": False}
    readbench(*READBACKS, "--device", "cuda:0", env=env)
    done = readbench("diagnose", *SMALL, "--device", "cuda:0", "--timing", "activity", env=env, code=4)
    assert "activity" in done.stderr


def test_the_cupti_of_cuda_12_1_is_used_and_an_older_one_is_not(readbench):
    require_cupti(readbench)
    assert "activity" not in timers_of(readbench, "cuda:0", doubles(readbench, "cuda", cupti_version=17))
    readbench(*READBACKS, "--device", "cuda:0", "--timing", "activity",
              env=doubles(readbench, "cuda", cupti_version=18))
    assert all(rows["device_time(s)"] > 0 for rows in readbench.cases().values())


def test_all_measures_each_device_in_turn(readbench):
    readbench("diagnose", *SMALL, "--device", "cuda:all", env=doubles(readbench, "cuda", devices=2))
    notes = readbench.config()["cases"]
    measured = [(notes[name]["device"], notes[name]["device_model"]) for name in readbench.cases()]
    assert measured == sorted(measured)
    assert set(measured) == {("cuda:0", "Test double 0"), ("cuda:1", "Test double 1")}
    done = readbench("diagnose", "--device", "cuda:2", env=doubles(readbench, "cuda", devices=2), code=4)
    assert "cuda:0 to cuda:1" in done.stderr


@pytest.mark.parametrize("backend", ["cuda", "hip"])
@pytest.mark.parametrize("call", ["FuncGetAttributes", "LaunchKernel"])
@pytest.mark.parametrize("sticky", [{}, {"sticky": 1}])
def test_an_error_fails_its_case_and_keeps_the_earlier_rows(readbench, backend, call, sticky):
    env = doubles(readbench, backend, fail=f"{backend}{call}:1", **sticky)
    done = readbench(*READBACKS, "--device", f"{backend}:0", env=env, code=3)
    assert f"{backend}:0: {backend}{call} failed: the double's reason" in done.stderr
    modes = modes_in(readbench.cases())
    assert modes >= {"per-core", "batched"} and "gather" not in modes
    assert f"{call} failed" in str(readbench.config()["cases"])


def test_an_error_in_any_call_of_a_run_is_named(readbench):
    calls = ["SetDevice", "StreamCreateWithFlags", "GetDeviceProperties", "DeviceGetPCIBusId", "EventCreate",
             "Malloc", "HostRegister", "MemcpyAsync", "StreamSynchronize", "EventRecord", "EventElapsedTime"]
    for call in calls:
        done = readbench(*READBACKS, "--device", "cuda:0", "--host-memory", "registered", "--name", call,
                         env=doubles(readbench, "cuda", fail=f"cuda{call}:1"), code=3)
        assert f"cuda{call} failed: the double's reason" in done.stderr


def test_a_lost_activity_record_fails_the_case(readbench):
    require_cupti(readbench)
    done = readbench(*READBACKS, "--device", "cuda:0", "--timing", "activity",
                     env=doubles(readbench, "cuda", lose_after=0), code=3)
    assert "CUPTI recorded" in done.stderr
    assert readbench.cases() and not any("mode:per-core" in name for name in readbench.cases())


def test_a_tracer_that_refuses_is_unavailable(readbench):
    require_cupti(readbench)
    done = readbench("diagnose", *SMALL, "--device", "cuda:0", "--timing", "activity",
                     env=doubles(readbench, "cuda", fail="cuptiActivityRegisterCallbacks:1"), code=4)
    assert "cuptiActivityRegisterCallbacks failed" in done.stderr and "--timing event" in done.stderr


def test_the_comparison_with_a_bare_loop_reports_a_ratio_for_each_timer(readbench):
    env = doubles(readbench, "cuda")
    done = readbench("0", "64KiB", program=readbench.build / "bin" / "bare_copy", env=env)
    lines = done.stdout.splitlines()
    reported = [line.split()[1] for line in lines if line.startswith("--timing") and "of bare" in line]
    assert reported == list(timers_of(readbench, "cuda:0", env))


def test_the_bundle_runs_from_another_folder(readbench, opencl, tmp_path):
    if "READBENCH_SANITIZE:STRING=\n" not in (readbench.build / "CMakeCache.txt").read_text():
        pytest.skip("a bundle is made from a build without sanitizers")
    script = readbench.source / "scripts" / "bundle.sh"
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken" / "notes").touch()
    assert "not a bundle" in readbench("--from", readbench.build, "taken", program=script, code=2).stderr

    readbench("--from", readbench.build, "made", program=script)
    bundle = (tmp_path / "made").rename(tmp_path / "moved away")
    files = [path for path in bundle.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 40 << 20
    assert not any(b"READBENCH_DOUBLE_FAIL" in path.read_bytes() for path in files)

    for libc in ("host", "own"):
        readbench("diagnose", *SMALL, "--device", opencl, "--name", libc, program=bundle / "readbench",
                  env={"BUNDLE_LIBC": libc})
    done = readbench("--out", "gathered", "hip:999", program=bundle / "run.sh", code=4)
    assert "hip-999-conformance" in done.stdout and "skipped" in done.stdout
    (archive,) = tmp_path.glob("gathered/*.tar.gz")
    with tarfile.open(archive) as gathered:
        assert {"doctor.txt", "summary.txt"} <= {os.path.basename(name) for name in gathered.getnames()}
