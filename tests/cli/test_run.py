"""`run`, its result files, and Google Benchmark's flags."""

import graphlib
import json
import math
import os
import re
import shlex
import subprocess

import pytest

QUICK = ["--case-time", "0.001"]
COPY = ["run", "copy.*(memcpy|user).*cold", "--bytes", "5000", *QUICK]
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


@pytest.mark.parametrize(
    "words, benchmarks",
    [
        ("--benchmark_filter=-kernel:auto|call: --bytes 70000 --shape 70x70 --cores 4",
         {"hugepage/copy", "hugepage/read", "hugepage/write", "hugepage/acquire", "dispatch/generate",
          "dispatch/readback", "dispatch/pipeline", "dispatch/launch", "padding/readback"}),
        ("code --shape 70x70 --cores 4", {"padding/decode", "padding/encode"}),
        ("hugepage/gather --blocks 20 --block-bytes 1000", {"hugepage/gather"}),
    ],
)
def test_every_benchmark_reports_placement_and_verified_bytes(readbench, words, benchmarks):
    readbench("run", *words.split(), *QUICK)
    cases = readbench.cases()
    assert {"/".join(name.split("/")[:2]) for name in cases} == benchmarks
    for name, rows in cases.items():
        assert rows["verified_bytes"] >= rows.get("useful_bytes", 1) and rows["threads_pinned"] == rows["threads"], name
        assert rows["source_page_bytes"] >= 4096 and rows["peak_memory_bytes"] > 0, name
        assert ("time_p99(s)" in rows) == (rows["samples"] >= 100), name
        if re.match("dispatch/(pipeline|launch)", name):
            assert (rows["simulated"], rows["host_only"], rows["threads"]) == (1, 0, 2)
            assert (
                max(rows["reader_wait_time(s)"], rows["device_wait_time(s)"]) > 0 and rows.get("ring_bytes", 0) < 70000
            )
    skipped = [case.get("skipped", "") for case in readbench.config()["cases"].values()]
    assert any("no 2D copies" in reason for reason in skipped) == ("padding/readback" in benchmarks)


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


@pytest.mark.parametrize("symbol", ["skips_a_byte", "crashes", "aborts", "exits"])
@pytest.mark.parametrize("command", ["ceiling", "diagnose"])
def test_a_wrong_kernel_gives_a_question_no_answer(readbench, command, symbol):
    done = readbench(
        command, "--shape", "64x64", "--kernel", f"{readbench.build}/tests/libuser_kernels.so:{symbol}", code=3
    )
    assert done.stdout == "" and "error: " in done.stderr


@pytest.mark.parametrize("threads", [1, 2])
def test_a_kernel_that_overflows_its_stack_is_exit_3(readbench, threads):
    if len(os.sched_getaffinity(0)) < threads:
        pytest.skip("needs two CPUs")
    kernel = f"{readbench.build}/tests/libuser_kernels.so:overflows_its_stack"
    env = {"ON_A_WORKER": "1"} if threads > 1 else {}
    limit = ["prlimit", "--stack=8000000"]
    done = readbench(*COPY, "--threads", threads, "--kernel", kernel, env=env, prefix=limit, code=3)
    assert "crashed while a kernel of your own" in done.stderr


def test_a_kernel_library_that_is_cut_short_or_lacks_the_symbol(readbench):
    whole = (readbench.build / "tests" / "libuser_kernels.so").read_bytes()
    (readbench.folder / "cut.so").write_bytes(whole[:5000])
    (readbench.folder / "it's mine.so").write_bytes(whole)
    assert "cut short" in readbench(*COPY, "--kernel", "cut.so:good", code=2).stderr
    hint = re.search("symbols: +(.*)", readbench(*COPY, "--kernel", "it's mine.so:none", code=2).stderr)[1]
    assert shlex.split(hint)[-1] == "./it's mine.so"


def test_a_copy_that_is_read_straight_away(readbench):
    kernels = "kernel=memcpy,library-for-reading"
    readbench("run", "copy", "--bytes", "300001", "--set", kernels, "--set", "then=read", "--set", "pieces=3", *QUICK)
    assert [name.endswith("/then:read") for name in readbench.cases()] == [True] * 4
    assert {rows["verified_bytes"] for rows in readbench.cases().values()} == {300001}


@pytest.mark.parametrize("dtype", ["bf16", "f32", "bfloat8_b", "bfloat4_b"])
def test_decode_and_encode_stand_beside_memcpy_of_the_hosts_bytes(readbench, dtype):
    readbench("run", "padding/..code", "--shape", "2x70x41", "--dtype", dtype, "--set", "to=f32,bf16", *QUICK)
    assert len(readbench.cases()) == (8 if "bfloat" in dtype else 6)
    for name, rows in readbench.cases().items():
        if "decode" in name or "call:memcpy" in name:
            assert rows["useful_bytes"] == 2 * 70 * 41 * (4 if "to:f32" in name else 2)
        assert (rows["moved_bytes"] == rows["useful_bytes"]) == ("call:memcpy" in name)


def test_gather_stands_beside_a_memcpy_for_each_block(readbench):
    readbench("run", "hugepage/gather", "--blocks", "37", "--block-bytes", "1001", *QUICK)
    assert {name.split("/")[-1]: rows["verified_bytes"] for name, rows in readbench.cases().items()} == {
        "call:memcpy": 37037,
        "call:library": 37037,
    }


def idle_flags(done):
    return re.findall(r"warning: (.*) has no effect here; it applies to \S", done.stderr)


@pytest.mark.parametrize(
    "words, idle",
    [
        ("dispatch/readback.*cores:1/mode:per --bytes 64 --grid 8x7", ["--grid"]),
        ("copy.*memcpy.*cold --bytes 64 --shape 64x64 --set cores=4", ["--shape", "--set cores"]),
        ("hugepage/read --bytes 64 --kernel memcpy --dest fresh", ["--dest", "--kernel"]),
        ("launch --timing host --fence off", ["--fence", "--timing"]),
        ("copy.*memcpy.*cold --bytes 64 --set bytes=65 --link-rate 1GB/s", ["--bytes", "--link-rate"]),
        ("strip-fused --shape 64x3 --kernel library --dest fresh --seed 2", ["--kernel", "--seed"]),
        ("strip-after --shape 64x3 --kernel library --dest fresh --link-rate 1GB/s --pages 4k --device soft", []),
        ("strip-fused --shape 64x3 --strip plain", ["--strip"]),
        ("strip-after --shape 64x3 --strip plain", []),
        ("launch --benchmark_filter=x --benchmark_min_time=1", ["--benchmark_min_time", "--benchmark_filter"]),
        ("launch --list --strict", ["--case-time", "--strict"]),
    ],
)
def test_a_flag_that_no_case_uses_gets_a_warning(readbench, words, idle):
    assert sorted(idle_flags(readbench("run", *words.split(), *QUICK))) == sorted(idle)


def test_a_family_program_says_where_a_flag_applies(readbench):
    done = readbench("--list", "--threads", "2", program=readbench.build / "bin" / "readbench-dispatch")
    assert "--threads has no effect here; it applies to hugepage/copy, hugepage/read" in done.stderr


@pytest.mark.parametrize(
    "words",
    [
        [*COPY, "--name", "a", "--trace", "results/../results/run_a.csv"],
        [*COPY, "--name", "a", "--benchmark_out=results/measurement_a.csv"],
        [*COPY, "--trace", "kept", "--benchmark_out=link"],
        ["diagnose", "--trace", "new", "--html", "./new"],
    ],
)
def test_two_outputs_with_one_path_are_exit_2(readbench, words):
    (readbench.folder / "kept").write_text("mine")
    (readbench.folder / "link").symlink_to("kept")
    assert "would both write" in readbench(*words, code=2).stderr
    assert (readbench.folder / "kept").read_text() == "mine" and not list(readbench.folder.glob("results/*"))


def test_google_benchmarks_variables_count_as_its_flags(readbench):
    assert readbench("run", "launch", env={"BENCHMARK_LIST_TESTS": "1"}).stdout == "dispatch/launch/device:soft\n"
    assert "BENCHMARK_FORMAT" in readbench(*COPY, env={"BENCHMARK_FORMAT": "csv"}, code=2).stderr
    assert not list(readbench.folder.iterdir())
    env = {"BENCHMARK_MIN_WARMUP_TIME": "0.01", "BENCHMARK_REPETITIONS": "2", "BENCHMARK_OUT": "gb.json"}
    assert idle_flags(readbench(*COPY, env=env)) == ["BENCHMARK_MIN_WARMUP_TIME"]
    assert {row["iteration"] for row in readbench.rows("results/measurement_*.csv")} == {"0", "1"}
    assert json.loads((readbench.folder / "gb.json").read_text())["benchmarks"]


def test_google_benchmarks_json_has_unique_keys_and_valid_utf8(readbench):
    def unique(pairs):
        assert len(dict(pairs)) == len(pairs)
        return dict(pairs)

    folder = os.fsdecode(b"caf\xe9\x01")
    done = readbench(*COPY, "--json", "--quiet", "--benchmark_out=gb.json", "--out", folder, "--tag", f"a={folder}")
    for text in (done.stdout, (readbench.folder / "gb.json").read_text(encoding="utf-8")):
        report = json.loads(text, object_pairs_hook=unique)
        assert report["context"]["readbench_version"] and report["benchmarks"][0]["threads_used"] == 1
    assert readbench.config(out=folder)["tags"]["a"].startswith("caf")


def test_an_output_that_takes_nothing_is_exit_3_with_its_cause(readbench):
    assert "No space left" in readbench(*COPY, "--benchmark_out=/dev/full", "--name", "a", code=3).stderr
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        done = subprocess.run(
            [readbench.path, *GENERATE, "--name", "b"], cwd=readbench.folder, stdout=pipe, stderr=subprocess.PIPE
        )
    assert done.returncode == 3 and b"Broken pipe" in done.stderr
    assert readbench.config("a")["complete"] and readbench.config("b")["complete"]


def test_the_harnesss_files_include_each_other_in_no_circle(readbench):
    uses = {}
    for path in (readbench.source / "src" / "harness").glob("*.[ch]pp"):
        included = set(re.findall(r'#include "harness/(\w+)', path.read_text()))
        uses.setdefault(path.stem, set()).update(included - {path.stem})
    order = list(graphlib.TopologicalSorter(uses).static_order())
    assert order.index("case") < order.index("measure")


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

    assert offers("readbench", "di") == ["diagnose"]
    assert offers("readbench", "ceiling", "--by") == ["--bytes"]
    assert offers("readbench", "diagnose", "--layout", "") == ["tile", "row", "dense"]
    assert offers("readbench-dispatch", "--case") == ["--case-time"]
