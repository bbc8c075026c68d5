"""The slow-readback programs check every frame, so exit 0 says that a fix gave the right bytes."""

import json

import pytest


def example(readbench, name, *words, code=0):
    path = readbench.build / "bin" / name
    if not path.exists():
        pytest.skip(f"{name} is not built")
    leaks = f"suppressions={readbench.source}/tests/dispatch/backends/pocl.supp"
    done = readbench(*words, "--frames", 2, "--weights", 100000, program=path, code=None, env={"LSAN_OPTIONS": leaks})
    if "there is no OpenCL device" in done.stderr:
        pytest.skip("there is no OpenCL device")
    assert done.returncode == code, done.stderr
    return done


TILES = "--rows 70 --columns 75 --shard-rows 64 --shard-columns 64"
ROWS = "--rows 70 --columns 75 --shard-rows 16 --shard-columns 20 --layout row"
ANY = ["", "tune-copy", "reuse-destination", "huge-destination", "pool-destination"]


@pytest.mark.parametrize("tensor, fixes", [
    (TILES, ["remove-padding", "strip-fused"]),
    (f"{TILES} --dtype u8 --dest malloc", ["strip-fused"]),
    (f"{TILES} --dtype f32 --dest reused", ["strip-fused"]),
    (f"{TILES} --to f32", ["remove-padding", "strip-fused", "convert-fused", "convert-fused,reuse-destination"]),
    (f"{TILES} --dtype bfloat8_b --to f32", ["convert-fused"]),
    (f"{TILES} --dtype bfloat4_b --to f32", ["convert-fused"]),
    ("--rows 70 --columns 2100 --shard-rows 0 --shard-columns 1056", ["remove-padding"]),
    (ROWS, ["remove-padding", "strip-fused"]),
    (f"{ROWS} --to f32", ["convert-fused"]),
    ("--rows 70 --columns 75 --layout dense", []),
])
def test_each_host_fix_gives_the_right_bytes(readbench, tensor, fixes):
    for fix in ANY + fixes:
        assert json.loads(example(readbench, "slow_readback", *tensor.split(), "--fix", fix).stdout)["frames"] == 2
    # The other program differs only in its own loops and buffers.
    done = example(readbench, "slow_readback_by_rows", *tensor.split())
    assert json.loads(done.stdout)["frames"] == 2


@pytest.mark.parametrize("words, cause", [
    ("--fix faster", "no fix is named faster"), ("--rows 0", "--rows"), ("--shard-rows 5", "whole tiles"),
    ("--dtype bfloat8_b", "--to f32"), ("--fix convert-fused", "--to f32"), ("--size 1", "--columns")])
def test_a_mistake_is_named(readbench, words, cause):
    assert cause in example(readbench, "slow_readback", *words.split(), code=2).stderr


@pytest.mark.parametrize("fix, reads", [
    ("", 0), ("async-reads,reuse-destination", 0), ("one-2d-copy", 0), ("batch-commands", 3), ("remove-padding", 0),
    ("pin-destination", 3), ("strip-fused", 3)])
def test_each_opencl_fix_gives_the_right_bytes(readbench, fix, reads):
    done = example(readbench, "slow_readback_opencl", "--rows", 37, "--row-bytes", 200, "--pitch", 256,
                   "--reads", reads, "--fix", fix)
    assert json.loads(done.stdout)["frames"] == 2
