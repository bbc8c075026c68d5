"""The four questions, end to end. What they conclude is checked against their own figures, never against a speed."""

import os
import pty
import re
import subprocess

import pytest

QUICK = ["--time", "0.05"]
SMALL = ["--shape", "1x1x2048x3", "--cores", "8"]
EVERY_CASE = {
    "time(s)",
    "samples",
    "verified_bytes",
    "threads",
    "threads_pinned",
    "cpu_min",
    "cpu_max",
    "page_faults",
    "peak_memory_bytes",
}
WHOLE_READBACK = EVERY_CASE | {
    "moved_bytes",
    "useful_bytes",
    "moved(GB/s)",
    "useful(GB/s)",
    "source_page_bytes",
    "source_huge_fraction",
    "source_node",
    "commands",
    "command_bytes",
    "doorbells",
    "host_only",
    "simulated",
    "destination_time(s)",
    "generate_time(s)",
    "copy_time(s)",
    "strip_time(s)",
    "frames_per_second",
    "speedup",
    "speedup_low",
    "speedup_high",
    "overall_speedup",
}
CAUSES = {
    "remove-padding": "padding",
    "strip-fused": "padding",
    "batch-commands": "commands",
    "tune-copy": "copy",
    "reuse-destination": "destination",
    "huge-destination": "destination",
    "pool-destination": "destination",
}
BUFFER_FIXES = ["reuse-destination", "huge-destination", "pool-destination"]


def by_name(answer):
    return {arm["name"]: arm for arm in answer["arms"]}


def test_diagnose_by_default_reads_unet_and_its_verdict_follows_from_its_rows(readbench):
    answer = readbench.json("diagnose", "--time", "3", "--tag", 'a=b,"c"', "--seed", "7")
    assert (answer["format"], answer["command"]) == (1, "diagnose")
    assert {"useful_bytes": 675840, "moved_bytes": 21626880, "cores": 64}.items() <= answer["workload"].items()
    arms = by_name(answer)
    assert list(arms) == ["baseline", "control", *CAUSES, "all"]
    assert (arms["baseline"]["commands"], arms["batch-commands"]["commands"]) == (64, 1)
    assert arms["remove-padding"]["moved_bytes"] == 675840

    cases = readbench.cases()
    assert set(cases) == {arm["case"] for arm in arms.values()}
    for name, arm in arms.items():
        rows = cases[arm["case"]]
        assert arm["case"].endswith(f"/arm:{name}") and WHOLE_READBACK <= set(rows)
        assert (rows["verified_bytes"], rows["host_only"], rows["simulated"]) == (675840, 1, 0)
        assert rows["time(s)"] == arm["time_s"] == pytest.approx(arms["baseline"]["time_s"] / rows["speedup"])
        assert sum(rows[f"{stage}_time(s)"] for stage in ("destination", "generate", "copy", "strip")) == pytest.approx(
            rows["time(s)"]
        )
        waits = max(0, rows["moved_bytes"] / 10.8e9 - rows["generate_time(s)"] - rows["copy_time(s)"])
        assert rows["frames_per_second"] == pytest.approx(1 / (rows["time(s)"] + waits))
        assert arm["overall_speedup"] == pytest.approx(arm["frames_per_second"] / arms["baseline"]["frames_per_second"],
                                                       rel=0.2)
    assert {name: arms[name]["cause"] for name in CAUSES} == CAUSES
    assert "/dest:vector/strip:plain/" in arms["baseline"]["case"]
    assert arms["all"]["case"] == arms["baseline"]["case"].replace("arm:baseline", "arm:all")
    assert arms["all"]["overall_speedup"] >= max(arm["overall_speedup"] for arm in arms.values())

    least = max(1.1, arms["control"]["overall_speedup_interval"][1])
    sure = [name for name in CAUSES if arms[name]["overall_speedup_interval"][0] > least]
    verdict = answer["verdict"]
    assert verdict["fix"] in sure and verdict["bottleneck"] == "padding"
    assert verdict["meets_target"] == [name for name in arms if arms[name]["frames_per_second"] >= 2000]

    config = readbench.config()
    assert (config["format"], config["seed"], config["tags"], config["complete"]) == (1, 7, {"a": 'b,"c"'}, True)
    # The arm measures the very call that its advice names.
    call = {"library": "copy", "library-for-reading": "copy_for_reading"}[arms["tune-copy"]["kernel"]]
    assert arms["tune-copy"]["how"].startswith(f"Call readbench::{call}(")
    assert config["cases"][arms["tune-copy"]["case"]]["kernel"] == arms["tune-copy"]["kernel"]
    assert readbench.rows("results/run_*.csv")[0]["ml_model_name"] == "unet-shallow"


def test_diagnose_fits_one_screen_and_shows_progress_only_on_a_terminal(readbench):
    done = readbench("diagnose", *SMALL, *QUICK, "--dest", "zeroed", "--observed", "2GB/s", "--target-fps", "10")
    lines = done.stdout.splitlines()
    assert lines[0].startswith("Today")
    assert len(lines) <= 24 and max(map(len, lines)) <= 100
    assert "Placement" not in done.stdout
    assert re.search(r"Today.*Assumed.*control.*After it: readbench diagnose --shape.*Placement",
                     readbench("diagnose", *SMALL, *QUICK, "--details").stdout, re.DOTALL)
    assert "\r" not in done.stderr

    ours, theirs = pty.openpty()
    subprocess.run(
        [readbench.path, "diagnose", *SMALL, *QUICK],
        cwd=readbench.folder,
        stdout=subprocess.DEVNULL,
        stderr=theirs,
        check=True,
    )
    assert re.search(rb"\r\x1b\[K +\d+% ", os.read(ours, 4096))


def test_a_long_observed_time_is_elsewhere_and_meets_no_target(readbench):
    answer = readbench.json("diagnose", *SMALL, *QUICK, "--observed", "30S", "--target-fps", "1")
    verdict, baseline = answer["verdict"], answer["arms"][0]
    assert (verdict["bottleneck"], verdict["fix"], verdict["meets_target"]) == ("elsewhere", None, [])
    assert verdict["unexplained_s"] == pytest.approx(30 - baseline["time_s"])
    assert baseline["frames_per_second"] == pytest.approx(1 / 30)
    config = readbench.config()
    assert config["summary"] == answer["summary"] == f"{config['headline']} {config['findings'][0]}"


def test_a_card_brings_its_published_rate_and_names_its_source(readbench):
    flags = ["--shape", "4096x16", "--layout", "row", "--shard", "interleaved", "--card", "wormhole", *QUICK]
    for question in ("diagnose", "padding"):
        answer = readbench.json(question, *flags)
        assert answer["given"]["link_gbps"] == pytest.approx(0.88) and "32 B pages" in answer["given"]["link_source"]
        assert answer["arms"][0]["frames_per_second"] <= 0.88e9 / 131072 * 1.001
    assert readbench.json("diagnose", *flags, "--link-rate", "2GBps")["given"] == {"link_gbps": 2}


@pytest.mark.parametrize("question", ["diagnose", "ceiling", "sweep", "padding"])
def test_markdown_has_the_headline_and_a_table_and_says_why_time_was_overrun(readbench, question):
    done = readbench(question, "--shape", "64x64", "--cores", "2", "--time", "1ms", "--markdown", "--details")
    assert done.stdout.startswith(f"**{readbench.config()['summary'][:8]}") and "\n|---|---:" in done.stdout
    assert "for a --time of 1.00 ms" in done.stderr and "no effect" not in done.stderr


@pytest.mark.parametrize(
    "words, flags",
    [
        ("padding --observed 1ms --timing host --fence off --to bf16", "--observed --to --timing --fence"),
        ("sweep --cores 1,2 --observed 1ms --target-fps 9 --mode gather", "--observed --target-fps --mode"),
        ("diagnose --layout dense --strip plain", "--strip"),
        ("diagnose --strip plain", ""),
        ("ceiling --target-fps 9 --link-rate 1GB/s --command-cost 1us --no-conditions --threads 2 --bytes 4K",
         "--target-fps --link-rate --command-cost --threads --shape"),
    ],
)
def test_a_flag_without_effect_is_named_in_a_warning(readbench, words, flags):
    warnings = readbench.json(*words.split(), "--shape", "64x64", *QUICK)["warnings"]
    assert {text.split()[0] for text in warnings if "has no effect here; it applies to" in text} == set(flags.split())


def test_what_was_not_given_is_assumed_and_what_was_is_not(readbench):
    given = {"--dest": "fresh", "--strip": "LIBRARY", "--mode": "batched", "--kernel": "library", "--dtype": "f32"}

    def assumed(*flags):
        phrases = " ".join(readbench.json("diagnose", *SMALL, *QUICK, *flags)["workload"]["assumed"])
        return {flag for flag in given if f"({flag})" in phrases}

    assert assumed() == set(given)
    assert assumed(*[word for pair in given.items() for word in pair]) == set()


def test_each_fixs_flags_are_a_baseline_that_no_longer_needs_it(readbench):
    for arm in readbench.json("diagnose", *SMALL, "--card", "n150", *QUICK)["arms"][2:-1]:
        after = readbench.json("diagnose", *arm["flags"].split(), *QUICK)
        baseline = after["arms"][0]
        assert (baseline["moved_bytes"], baseline["commands"]) == (arm["moved_bytes"], arm["commands"])
        assert arm["name"] not in by_name(after) and not [text for text in after["warnings"] if "no effect" in text]


@pytest.mark.parametrize("question", ["diagnose", "ceiling", "sweep", "padding"])
def test_an_answer_is_short_and_two_runs_have_the_same_cases(readbench, question):
    for name in "ab":
        readbench(question, *SMALL, *QUICK, "--name", name)
    text = readbench(question, *SMALL, *QUICK).stdout
    assert len(text.splitlines()) <= 24 and not re.search(r"\b(arms?|soft|ring)\b", text)
    assert set(readbench.cases("a")) == set(readbench.cases("b"))


def test_a_presets_link_and_target_are_for_that_preset_alone(readbench):
    assert readbench.json("padding", *QUICK)["given"] == {"link_gbps": 10.8, "target_fps": 2000}
    assert readbench.json("padding", "--dtype", "u8", *QUICK)["given"] == {}


def test_a_gpus_tensor_is_never_advised_in_tt_metals_words(readbench):
    text = readbench("diagnose", "--tensor", "torch.Size([64, 50000]) torch.float32", "--details", *QUICK).stdout
    assert "copy_(source)" in text and not re.search("tt-metal|ttnn|hugepage|tile", text)


@pytest.mark.parametrize("flags, dest", [
    (["--tensor", "torch.Size([64, 500]) torch.float32"], "malloc"),
    (["--tensor", "torch.Size([64, 500]) torch.float32", "--dest", "vector"], "vector"),
    (["--shape", "64x500", "--dtype", "f32", "--layout", "dense"], "vector"),
])
def test_pytorch_is_not_taken_to_fill_its_result_with_zeros(readbench, flags, dest):
    answer = readbench.json("diagnose", *flags, "--device", "soft", *QUICK)
    assert f"/dest:{dest}/" in by_name(answer)["baseline"]["case"]


def test_sweep_gives_a_gpus_user_no_thresholds_of_tt_metals(readbench):
    flags = ["sweep", "--blocks", "8", "--block-bytes", "4096", "--cores", "1,8", *QUICK]
    no_gpu = {"CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": "-1"}
    assert "--device soft" in readbench(*flags, code=4, env=no_gpu).stderr
    assert readbench.json(*flags, "--device", "soft")["verdict"]["winners"]


def test_ceiling_never_calls_a_loss_a_gain(readbench):
    assert not re.search(r"\b0\.\d+x on \d+ threads", readbench("ceiling", "--bytes", "64", *QUICK).stdout)


def test_no_fix_is_promised_a_frame_shorter_than_a_round_trip(readbench):
    flags = "--shape 1x1x2048x1 --layout row --shard interleaved --card wormhole --dest reused".split()
    arms = by_name(readbench.json("diagnose", *flags, *QUICK))
    assert min(arm["frame_s"] for arm in arms.values()) >= 20e-6


def test_the_devices_share_caps_the_frames(readbench):
    arms = by_name(readbench.json("diagnose", *SMALL, *QUICK, "--link-rate", "1MB/s", "--command-cost", "1s"))
    assert arms["baseline"]["frames_per_second"] == pytest.approx(1 / (131072 / 1e6 + 8), rel=0.01)
    assert arms["batch-commands"]["frames_per_second"] == pytest.approx(1 / (131072 / 1e6 + 1), rel=0.05)


@pytest.mark.parametrize("flags, share, assumed", [
    ("--blocks 500 --block-bytes 64", 500 * 6e-6, True),
    ("--shape 500x16 --dtype f32 --reads 500", 500 * 6e-6, True),
    ("--blocks 500 --block-bytes 64 --command-cost 20us", 500 * 20e-6, False),
    ("--blocks 500 --block-bytes 64 --mode gather", 2 * 6e-6, True),
    ("--shape 500x16 --dtype f32 --layout dense", 0, False),
    ("--shape 64x32 --layout row --cores 64", 0, False),
])
def test_a_gpus_many_copies_are_not_free_without_the_gpu(readbench, flags, share, assumed):
    answer = readbench.json("diagnose", *flags.split(), "--device", "soft", *QUICK)
    baseline = readbench.cases()[by_name(answer)["baseline"]["case"]]
    assert baseline.get("device_share(s)", 0) == pytest.approx(share)
    assert any("--command-cost" in phrase for phrase in answer["workload"]["assumed"]) == assumed


@pytest.mark.parametrize(
    "flags, moved, fixes",
    [
        ("--shape 64x32 --layout row --cores 64 --dest reused", 4096, ["batch-commands", "tune-copy"]),
        ("--shape 1x1x33x33 --cores 1 --kernel auto --dest pool", 8192, ["remove-padding", "strip-fused"]),
        ("--shape 64x64 --dtype bfloat8_b --to unchanged", 4352, ["batch-commands", "tune-copy", *BUFFER_FIXES]),
        ("--blocks 16 --block-bytes 1,000 --device soft", 16000, ["batch-commands", *BUFFER_FIXES]),
        ("--preset classifier --kernel auto", 1048576, ["remove-padding", "strip-fused", *BUFFER_FIXES]),
        ("--shape 64x64 --dtype bfloat8_b --cores 1", 4352, ["convert-fused", "tune-copy", *BUFFER_FIXES]),
        ("--shape 4096x16 --layout row --shard interleaved --card wormhole --dest reused", 131072,
         ["direct-read", "larger-pages", "tune-copy"]),
        ("--shape 64x64 --shard interleaved --card wormhole --strip ttnn", 8192,
         ["use-to-torch", "remove-padding", "direct-read"]),
    ],
)
def test_diagnose_has_the_arms_that_apply(readbench, flags, moved, fixes):
    answer = readbench.json("diagnose", *flags.split(), *QUICK)
    assert answer["workload"]["moved_bytes"] == moved
    assert list(by_name(answer)) == ["baseline", "control", *fixes, "all"]
    assert any("Decoding bfloat8_b" in text for text in readbench.config()["findings"]) == ("unchanged" in flags)


def test_a_tiled_tensor_without_padding_is_never_blamed_on_padding(readbench):
    verdict = readbench.json("diagnose", "--shape", "256x256", "--cores", "1", "--kernel", "library", *QUICK)["verdict"]
    assert "padding" not in (verdict["bottleneck"], verdict["runner_up"])


def test_ceiling_has_every_kernel_and_the_users_own(readbench):
    own = f"{readbench.build}/tests/libuser_kernels.so:good"
    answer = readbench.json("ceiling", "--bytes", "100KiB", "--kernel", own, "--observed", "2GB/s", *QUICK)
    arms, verdict = by_name(answer), answer["verdict"]
    assert list(arms)[0] == "memcpy"
    assert set(arms) == {
        "control",
        "auto",
        "library",
        "user-good",
        "read",
        "write",
        *readbench.json("doctor")["kernels"],
    }
    copies = [arm for name, arm in arms.items() if name not in ("control", "read", "write")]
    best = min((arm for arm in copies if arm["samples"] >= 6), key=lambda arm: arm["time_s"])
    assert verdict["ceiling_gbps"] == pytest.approx(102400 / best["time_s"] / 1e9)
    assert verdict["best_kernel"] == best["kernel"]
    assert verdict["observed_fraction"] == pytest.approx(2 / verdict["ceiling_gbps"])

    conditions = {arm["name"]: arm for arm in answer["conditions"]}
    assert {f"{name}-memcpy" for name in ("control", "warm", "dest-fresh", "offset", "pieces")} <= set(conditions)
    assert {f"read-after-{name}" for name in ("memcpy", "library", "library-for-reading")} <= set(conditions)
    own_pages = readbench.config()["cases"][arms["memcpy"]["case"]]["pages"]
    assert f"pages-{own_pages}-memcpy" not in conditions and (own_pages == "4k" or "pages-4k-memcpy" in conditions)
    assert conditions["dest-fresh-memcpy"]["page_faults"] >= 102400 / os.sysconf("SC_PAGESIZE")
    assert ("threads-2-memcpy" in conditions) == (len(readbench.json("doctor")["plan"]["reader_cpus"]) > 1)
    assert all(rows["verified_bytes"] == 102400 for rows in readbench.cases().values())


def test_padding_predicts_from_other_sizes_and_gives_the_budget(readbench):
    answer = readbench.json("padding", "--shape", "3x1x1x1000", "--dtype", "f32", "--shard", "interleaved", *QUICK)
    arms, verdict = by_name(answer), answer["verdict"]
    assert list(arms) == ["strip-after", "control", "padded", "strip-fused", "device-packed"]
    assert verdict["waste_bytes"] == {"tile": 393216 - 12000, "page": 0, "shard": 0}
    assert set(verdict["predicted_s"]) == set(arms) - {"control"} and min(verdict["predicted_s"].values()) > 0
    assert len(verdict["fitted_on"]) == 2 and answer["workload"]["name"] not in verdict["fitted_on"]
    assert verdict["proportional_s"]["device-packed"] == pytest.approx(arms["padded"]["time_s"] * 12000 / 393216)
    assert verdict["best"] in ("strip-after", "strip-fused", "device-packed")
    lead = arms["strip-after"]["time_s"] - arms["device-packed"]["time_s"]
    assert verdict["device_pack_budget_s"] == pytest.approx(
        lead if arms["device-packed"]["overall_speedup_interval"][0] > 1 else 0
    )
    assert "2D" in answer["skipped"]["pitched"]


def test_padding_of_a_mesh_offers_what_a_user_of_ttnn_can_do(readbench):
    answer = readbench.json("padding", "--shape", "1x1x1x500", "--mesh", "2x2", "--mesh-dims", "1,3", *QUICK)
    assert list(by_name(answer)) == ["strip-after", "control", "use-to-torch", "device-packed"]


def test_padding_of_a_block_format_has_no_best(readbench):
    flags = ["padding", "--shape", "40x40", "--dtype", "bfloat4_b", "--to", "unchanged", *QUICK]
    assert readbench.json(*flags)["verdict"]["best"] is None
    assert "without decoding" in readbench(*flags).stdout


def test_sweep_has_both_series_in_every_mode(readbench):
    flags = ["sweep", "--shape", "512x512", "--cores", "1,8,100", "--command-cost", "2us", *QUICK]
    answer = readbench.json(*flags)
    arms, verdict = by_name(answer), answer["verdict"]
    assert set(arms) == {"control"} | {
        f"{series}-{mode}-{cores}"
        for series in ("total", "shard")
        for mode in ("per-core", "batched", "gather")
        for cores in (1, 8, 100)
    }
    for name, arm in arms.items():
        series = "shard" if name.startswith("shard") else "total"
        assert arm["moved_bytes"] == (2048 * arm["cores"] if series == "shard" else 524288)
        assert arm["commands"] == (1 if arm["mode"] == "gather" else arm["cores"])
        assert arm["speedup"] == pytest.approx(arms[f"{series}-per-core-{arm['cores']}"]["time_s"] / arm["time_s"])
    assert (verdict["per_command_s"] is None) >= (verdict["worst_fit_error"] >= 1 / 3)
    assert {(cell["count"], cell["bytes"]) for cell in verdict["winners"]} >= {(1, 64), (100, 64), (8, 2 << 20)}
    assert verdict["issue_with_waiter_s"] > 0 and verdict["device_commands_s"] == pytest.approx(16e-6)


def test_sweep_says_plainly_when_batching_cannot_help(readbench):
    text = readbench("sweep", "--shape", "64x64", "--shard", "interleaved", "--cores", "1,4", *QUICK).stdout
    assert "Batching would not help" in " ".join(text.split())
    assert re.search(r"pieces +64 B +512 B.*\n +1 +per-core", text)


@pytest.mark.parametrize("sizes, pieces", [("64,4096", [64, 4096]), ("4KiB, 1,", None), ("2,048", [2048])])
def test_sweep_crosses_the_counts_with_the_sizes(readbench, sizes, pieces):
    flags = ["sweep", "--shape", "64x64", "--cores", "2,5", "--shard-bytes", sizes, *QUICK]
    if pieces is None:
        assert "--shard-bytes" in readbench(*flags, code=2).stderr
    else:
        cells = readbench.json(*flags)["verdict"]["winners"]
        assert [(cell["count"], cell["bytes"]) for cell in cells] == [(n, size) for n in (2, 5) for size in pieces]


def test_html_is_the_report_of_the_same_run(readbench):
    done = readbench("padding", *SMALL, *QUICK, "--html", "results/answer.html", code=None)
    if done.returncode == 4 and "Chart.js" in done.stderr:
        pytest.skip("built without Chart.js")
    readbench("report", "results", "-o", "again.html")
    assert readbench.config()["summary"] in (readbench.folder / "results" / "answer.html").read_text()
    assert (readbench.folder / "results" / "answer.html").read_text() == (readbench.folder / "again.html").read_text()
