"""What `ceiling` and `sweep` find on devices whose behaviour is planted."""

import re

import pytest
from test_devices import doubles


@pytest.mark.parametrize("direction", ["to-host", "to-device"])
def test_sweep_finds_the_cliff_of_the_batch_call(readbench, direction):
    # The planted costs dwarf the host's own: a batched copy takes 1 ms under 28 KiB, and nothing from there on.
    env = doubles(readbench, "cuda", cost="batch-api:1000000:28672:0,copy:900000,graph:900000,kernel:3000000")
    answer = readbench.json("sweep", "--device", "cuda:0", "--direction", direction, "--shape", "32x32", "--cores", "8",
                            "--shard-bytes", "8KiB,64KiB", "--time", "0.5", env=env)
    if "batch-api" in answer["skipped"]:
        pytest.skip(answer["skipped"]["batch-api"])
    (crossover,) = answer["verdict"]["crossovers"]
    assert crossover["above"] == "batch-api" and crossover["bytes"] == pytest.approx(28672, rel=0.25)


def test_ceiling_leads_with_the_link_and_reads_all_devices_at_once(readbench):
    env = doubles(readbench, "cuda", devices=2)
    flags = ["ceiling", "--bytes", "1MiB", "--no-conditions", "--time", "0.05"]
    text = readbench(*flags, "--device", "cuda:0", env=env).stdout
    assert len(text.splitlines()) <= 24
    assert re.search(r"^The link of cuda:0.*half of the peak.*by a kernel.*overlapped.*4 B.*Pinning", text, re.DOTALL)

    answer = readbench.json(*flags, "--device", "cuda:all", env=env)
    (together,) = [arm for arm in answer["link"] if arm["name"] == "together"]
    assert answer["verdict"]["together_gbps"] == pytest.approx(2 * 2**20 / together["time_s"] / 1e9)
    assert "pin_break_even_reuses" in answer["verdict"] and len(answer["devices"]) == 2
