"""diagnose's verdict, on made-up samples. test_real_ttnn_package.py runs it on tensors."""

import random

import pytest

from readbench._answer import Arm, verdict_on
from readbench._arms import Fix


def verdict(times, noise=0.01, read_share=0, control=1):
    scatter = random.Random(1)

    def samples(time):
        return [time * scatter.uniform(1 - noise, 1 + noise) for _ in range(30)]

    fixes = [Arm(name, "", samples(time), Fix(name, f"cause of {name}", "", "")) for name, time in times.items()]
    return verdict_on([Arm("baseline", "", samples(1)), Arm("control", "", samples(control)), *fixes], read_share)


def test_the_fix_that_gains_most_is_named():
    found = verdict({"easy": 0.5, "hard": 0.25})
    assert (found["fix"], found["bottleneck"]) == ("hard", "cause of hard")
    assert found["overall_speedup"] == pytest.approx(4, rel=0.02)


def test_of_two_equal_fixes_the_easier_is_named():
    assert verdict({"easy": 0.5, "hard": 0.495})["fix"] == "easy"


@pytest.mark.parametrize("read_share, bottleneck", [(0, "none"), (0.4, "none"), (0.6, "link")])
def test_a_small_gain_is_no_fix(read_share, bottleneck):
    found = verdict({"easy": 0.95}, read_share=read_share)
    assert (found["fix"], found["bottleneck"], found["too_noisy"]) == (None, bottleneck, False)


@pytest.mark.parametrize("disturbance", [{"noise": 0.9}, {"control": 0.7}])
def test_a_gain_within_the_noise_is_no_fix(disturbance):
    found = verdict({"easy": 0.85}, **disturbance)
    assert (found["fix"], found["too_noisy"]) == (None, True)
