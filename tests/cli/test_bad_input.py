"""Bad input gets its exit code, the cause and the way out, and leaves no file behind."""

import pytest

HUGE = "1x1x4000000x4000000"


@pytest.mark.parametrize(
    "words, code, text",
    [
        ("", 2, "readbench diagnose"),
        ("diagnos", 2, "choose from: diagnose"),
        ("diagnose --shap 1", 2, "diagnose --help"),
        ("diagnose --shape 0x32", 2, "--shape: '0'"),
        ("diagnose --shape=-4x32", 2, "'-4'"),
        ("diagnose --shape 99999999999x99999999999x99999", 2, "2^56"),
        ("diagnose --shape 1x1x1x1x1x1x1x1x1", 2, "limit is 8"),
        ("diagnose --shape 32x32 --preset classifier", 2, "cannot be combined"),
        ("diagnose --cores 65537", 2, "65,536"),
        ("diagnose --cores 1,8", 2, "--cores"),
        ("diagnose --grid 300x300", 2, "65,536"),
        ("diagnose --blocks 8", 2, "--block-bytes"),
        ("diagnose --preset kv-cache --layout row", 2, "scattered blocks have no --layout"),
        ("padding --align 48", 2, "--align 32"),
        ("padding --shape 64x64 --cores 1 --shard-shape 32x64", 2, "--shard-shape 64x64"),
        ("diagnose --html --json", 2, "--html needs a value"),
        ("diagnose --json --markdown", 2, "cannot be combined"),
        ("diagnose --name x --trace results/run_x.csv", 2, "run_x.csv"),
        ("diagnose --trace x.html --html x.html", 2, "x.html"),
        ("diagnose --dtype u8 --to f32", 2, "--to"),
        ("diagnose --shape 64x64 --layout dense --direction to-device", 4, "upload"),
        ("diagnose --kernel fastest", 2, "choose from: auto"),
        ("diagnose --observed 2", 2, "2GB/s or 10.5ms"),
        ("diagnose --link-rate 10", 2, "--link-rate"),
        ("diagnose --time 0", 2, "--time"),
        ("diagnose --target-fps nan", 2, "--target-fps"),
        ("diagnose --tag x", 2, "KEY=VALUE"),
        ("diagnose --device tpu:0", 2, "choose from: soft"),
        ("diagnose --host-memory pinned", 2, "--device"),
        ("diagnose --out /proc/nowhere", 2, "/proc/nowhere"),
        ("diagnose --out /proc", 2, "cannot write /proc"),
        ("diagnose --name a/b", 2, "slash"),
        ("diagnose --trace /proc/nowhere/t.json", 2, "cannot write"),
        ("diagnose --html /proc/nowhere/r.html", 2, "cannot write"),
        ("diagnose --trace-filter x", 2, "--trace FILE"),
        ("diagnose --log-level loud", 2, "choose from"),
        ("ceiling --bytes 0", 2, "--bytes"),
        ("ceiling --kernel ./none.so:copy", 2, "none.so"),
        ("ceiling --kernel libc.so.6:no_such_copy", 2, "no symbol 'no_such_copy'"),
        ("sweep --cores 1,,8", 2, "--cores"),
        ("sweep --shape 32x32 --cores 1,4096", 2, "cannot be spread"),
        ("run nothing-like-it", 2, "no case matches"),
        ("run (", 2, "not a regular expression"),
        ("run --set size=1", 2, "no axis 'size'"),
        ("run --set mode=fast", 2, "per-core"),
        ("run --repetitions 0", 2, "--repetitions"),
        ("run --benchmark_speed=9", 2, "--benchmark_speed"),
        ("run --benchmark_format=xml", 2, "console and json"),
        ("run --benchmark_format=csv", 2, "--out"),
        ("run --benchmark_out=/proc/nowhere/x.json", 2, "cannot write"),
        ("run dispatch/readback --bytes 3 --cores 4", 2, "more cores than bytes"),
        ("doctor --topology none.xml", 2, "none.xml"),
        ("diagnose --cpus 8000", 4, "choose from:  --cpus"),
        ("diagnose --node 999", 4, "choose from"),
        (f"diagnose --shape {HUGE}", 4, "of memory"),
        (f"padding --shape {HUGE}", 4, "of memory"),
        (f"sweep --shape {HUGE}", 4, "of memory"),
        ("ceiling --bytes 900TiB", 4, "of memory"),
        ("run hugepage/copy --bytes 900TiB", 4, "of memory"),
        ("ceiling --threads 9000", 4, "fewer threads"),
        ("run hugepage/copy --set threads=9000 --bytes 1MiB", 4, "fewer threads"),
        ("run padding/readback --set strategy=pitched", 4, "no 2D copies"),
    ],
)
def test_is_refused(readbench, words, code, text):
    done = readbench(*words.split(), code=code)
    assert "error: " in done.stderr and text in done.stderr
    assert not [path for path in readbench.folder.rglob("*") if path.is_file()]


def test_a_kernel_that_the_cpu_lacks_is_exit_4(readbench):
    lacking = {"READBENCH_DISABLE_ISA": "avx512,neon"}
    for kernel in ("avx512-stream", "neon-stream"):
        assert "this CPU lacks" in readbench("ceiling", "--kernel", kernel, env=lacking, code=4).stderr
    assert not [name for name in readbench.json("doctor", env=lacking)["kernels"] if name.startswith("avx512")]


def test_a_taken_name_is_refused_and_its_files_stay(readbench):
    words = ["run", "generate.*cores:1/.*gather", "--case-time", "0.001", "--name", "one"]
    readbench(*words)
    before = {path: path.read_bytes() for path in (readbench.folder / "results").iterdir()}
    assert "already" in readbench(*words, code=2).stderr
    assert before == {path: path.read_bytes() for path in (readbench.folder / "results").iterdir()}
