"""`run`, its result files, and Google Benchmark's flags."""

import json
import math
import re
import subprocess

import pytest

QUICK = ["--case-time", "0.001"]
GENERATE = ["run", "dispatch/generate", "--set", "cores=64", *QUICK]
RUN_HEADER = (
    b"run_start_ts,run_end_ts,run_type,ml_model_name,ml_model_type,num_layers,batch_size,config_params,precision,"
    b"dataset_name,profiler_name,input_sequence_length,output_sequence_length,image_dimension\r\n"
)
MEASUREMENT_HEADER = (
    b"step_start_ts,step_end_ts,iteration,step_name,measurement_name,value,step_warm_up_num_iterations,"
    b"target,device_power,device_temperature\r\n"
)
TIMESTAMP = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\+0000"


def test_generate_counts_commands_bytes_and_doorbells(readbench):
    readbench(*GENERATE)
    counts = {
        name: (rows["commands"], rows["command_bytes"], rows["doorbells"]) for name, rows in readbench.cases().items()
    }
    assert counts == {
        "dispatch/generate/cores:64/mode:per-core": (64, 8192, 64),
        "dispatch/generate/cores:64/mode:batched": (64, 8192, 1),
        "dispatch/generate/cores:64/mode:gather": (1, 896, 1),
    }


def test_the_files_are_in_upstreams_schema(readbench):
    readbench(*GENERATE, "--repetitions", "2", "--model", "mine")
    measurement, run = sorted((readbench.folder / "results").iterdir())
    (info,) = readbench.rows("results/run_*.csv")
    assert (run.name, measurement.name) == (
        f"run_{info['run_start_ts']}.csv",
        f"measurement_{info['run_start_ts']}.csv",
    )
    assert (info["run_type"], info["ml_model_name"]) == ("microbenchmark", "mine")
    for path, header in ((run, RUN_HEADER), (measurement, MEASUREMENT_HEADER)):
        assert path.read_bytes().startswith(header) and b"\n" not in path.read_bytes().replace(b"\r\n", b"")
    rows = readbench.rows("results/measurement_*.csv")
    assert len({(row["iteration"], row["step_name"], row["measurement_name"]) for row in rows}) == len(rows)
    assert {row["iteration"] for row in rows} == {"0", "1"}
    assert all(math.isfinite(float(row["value"])) and re.fullmatch(TIMESTAMP, row["step_end_ts"]) for row in rows)
    assert {"format", "version", "commit", "command_line", "seed", "tags", "host", "cases"} <= set(readbench.config())


def test_every_benchmark_reports_placement_and_verified_bytes(readbench):
    readbench("run", "--benchmark_filter=-kernel:auto", "--bytes", "70000", "--shape", "70x70", "--cores", "4", *QUICK)
    cases = readbench.cases()
    assert {"/".join(name.split("/")[:2]) for name in cases} == {
        "hugepage/copy",
        "hugepage/read",
        "hugepage/write",
        "dispatch/generate",
        "dispatch/readback",
        "dispatch/pipeline",
        "dispatch/launch",
        "padding/readback",
    }
    for name, rows in cases.items():
        assert rows["verified_bytes"] >= rows.get("useful_bytes", 1) and rows["threads_pinned"] == rows["threads"], name
        assert rows["source_page_bytes"] >= 4096 and rows["peak_memory_bytes"] > 0, name
        assert ("time_p99(s)" in rows) == (rows["samples"] >= 100), name
        if re.match("dispatch/(pipeline|launch)", name):
            assert (rows["simulated"], rows["host_only"], rows["threads"]) == (1, 0, 2)
            assert (
                max(rows["reader_wait_time(s)"], rows["device_wait_time(s)"]) > 0 and rows.get("ring_bytes", 0) < 70000
            )
    assert any("no 2D copies" in case.get("skipped", "") for case in readbench.config()["cases"].values())


def test_json_is_google_benchmarks_own_with_our_medians(readbench):
    output = readbench.json(
        *GENERATE, "--benchmark_repetitions=3", "--benchmark_enable_random_interleaving=true", "--benchmark_out=gb.json"
    )
    assert output["benchmarks"] == json.loads((readbench.folder / "gb.json").read_text())["benchmarks"]
    ours = sorted(
        float(row["value"])
        for row in readbench.rows("results/measurement_*.csv")
        if row["measurement_name"] == "time(s)"
    )
    theirs = sorted(row["real_time"] * 1e-6 for row in output["benchmarks"] if row["run_type"] == "iteration")
    assert len(ours) == 9 and theirs == pytest.approx(ours)
    assert sum(row.get("aggregate_name") == "median" for row in output["benchmarks"]) == 3


def test_listing_measures_and_writes_nothing(readbench):
    names = readbench("run", "--list").stdout.split()
    assert "hugepage/copy/bytes:21626880/pages:auto/kernel:auto/cache:cold/dest:reused/threads:1" in names
    assert "hugepage/read/bytes:1073741824/pages:auto/threads:1" in names
    assert len(set(names)) == len(names)
    for family in ("hugepage", "dispatch", "padding"):
        own = readbench(
            "--benchmark_list_tests", program=readbench.build / "bin" / f"readbench-{family}"
        ).stdout.split()
        assert own == [name for name in names if name.startswith(family)]
    assert readbench("run", "--list", "--benchmark_filter=launch.*soft$").stdout == "dispatch/launch/device:soft\n"
    assert not list(readbench.folder.iterdir())


def test_a_cases_whole_name_runs_it(readbench):
    name = "hugepage/copy/bytes:5000/pages:4k/kernel:library/cache:cold/dest:fresh/threads:1/offset:16"
    readbench("run", name + "/arm:x", "--benchmark_min_time=0.001s")
    assert list(readbench.cases()) == [name]


@pytest.mark.parametrize(
    "symbol, cause",
    [("skips_a_byte", "offset 4999"), ("overruns", "past the destination's end"), ("wrong_later", "offset 4999")],
)
def test_a_wrong_kernel_is_exit_3_and_the_other_cases_are_kept(readbench, symbol, cause):
    kernels = f"kernel={readbench.build}/tests/libuser_kernels.so:{symbol},memcpy"
    done = readbench(
        "run", "copy.*cold", "--bytes", "5000", "--set", kernels, "--repetitions", "4", "--json", *QUICK, code=3
    )
    assert cause in done.stderr and json.loads(done.stdout)["benchmarks"]
    assert any("kernel:memcpy" in name for name in readbench.cases())
    assert [cause in case["failed"] for case in readbench.config()["cases"].values() if "failed" in case] == [True]


@pytest.mark.parametrize("symbol", ["skips_a_byte", "crashes"])
@pytest.mark.parametrize("command", ["ceiling", "diagnose"])
def test_a_wrong_kernel_gives_a_question_no_answer(readbench, command, symbol):
    done = readbench(
        command, "--shape", "64x64", "--kernel", f"{readbench.build}/tests/libuser_kernels.so:{symbol}", code=3
    )
    assert done.stdout == "" and "error: " in done.stderr


def test_the_pss_sampler_marks_its_rows(readbench):
    readbench("run", "generate.*cores:1/.*gather", "--case-time", "0.1", "--pss-sampler")
    (rows,) = readbench.cases().values()
    assert rows["pss_sampled"] == 1 and 0 < rows["pss_peak_bytes"] and rows["peak_memory_bytes"] > 0


def test_completion_offers_commands_flags_and_values(readbench):
    def offers(*words):
        call = 'COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _readbench; echo "${COMPREPLY[@]}"'
        script = readbench("completion", "bash").stdout + call
        return subprocess.run(
            ["bash", "-c", script, "-", *words], capture_output=True, text=True, check=True
        ).stdout.split()

    assert offers("readbench", "d") == ["diagnose", "doctor"]
    assert offers("readbench", "ceiling", "--by") == ["--bytes"]
    assert offers("readbench", "diagnose", "--layout", "") == ["tile", "row"]
    assert offers("readbench-dispatch", "--case") == ["--case-time"]
