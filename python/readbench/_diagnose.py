"""Times the user's own readback beside each fix, in shuffled rounds."""

from __future__ import annotations

import contextlib
import math
import numbers
import os
import random
from collections.abc import Callable
from time import perf_counter
from typing import Any

from ._answer import Arm, Finding, answer_json, answer_text
from ._arms import Fix, Readback, fixes_for
from ._runs import open_run

_FEWEST_ROUNDS = 10
_MOST_ROUNDS = 1000
_SHORTEST_SAMPLE_S = 1e-3
# A longer call brings its own memory into the caches, so what ran before it hardly matters.
_LONGEST_WARMED_CALL_S = 20e-3


def _seconds(call: Callable[[], object], runs: int = 1) -> float:
    start = perf_counter()
    for _ in range(runs):
        call()
    return (perf_counter() - start) / runs


class _Sampler:
    def __init__(self, call: Callable[[], object]) -> None:
        self.call = call
        self.trial_s = min(_seconds(call) for _ in range(2))
        self.samples: list[float] = []

    def sample(self, runs_once: bool) -> None:
        if self.trial_s < _LONGEST_WARMED_CALL_S and not runs_once:
            self.call()
        self.samples.append(_seconds(self.call, 1 if runs_once else math.ceil(_SHORTEST_SAMPLE_S / self.trial_s)))


def _checked_sampler(readback: Readback, fixes: list[Fix]) -> _Sampler | str:
    """A sampler, or the reason why these fixes cannot be measured."""
    try:
        call = readback.after(fixes)
        if not readback.gives_expected(call()):
            return "its values differ from those of ttnn.to_torch"
    except RuntimeError as error:
        if all(fix.converts_in_one_pass for fix in fixes):
            raise
        lines = str(error).splitlines() or [""]
        return f"ttnn refused it: {lines[lines.index('info:') + 1] if 'info:' in lines[:-1] else lines[0]}"
    return _Sampler(call)


def _measure(readback: Readback, deadline: float) -> Finding:
    baseline, control = _Sampler(readback.as_today), _Sampler(readback.as_today)
    arms = [Arm("baseline", readback.about(), baseline.samples),
            Arm("control", "The baseline again, which shows the noise", control.samples)]
    samplers, skipped = [baseline, control], {}

    def add(name: str, about: str, fixes: list[Fix]) -> bool:
        """Whether the arm's trial was faster than the baseline's."""
        sampler = _checked_sampler(readback, fixes)
        if isinstance(sampler, str):
            skipped[name] = sampler
            return False
        samplers.append(sampler)
        arms.append(Arm(name, about, sampler.samples, fixes[0] if len(fixes) == 1 else None))
        return sampler.trial_s < baseline.trial_s

    helpful = [fix for fix in fixes_for(readback) if add(fix.name, fix.about, [fix])]
    if len(helpful) > 1:
        add("all", f"Together: {', '.join(fix.name for fix in helpful)}", helpful)
    read_samples = []
    if readback.is_on_device:
        samplers.append(_Sampler(readback.read_only))
        read_samples = samplers[-1].samples

    # A mock device never clears its list of reads, and hangs at the 8,192nd.
    order, is_sparing = random.Random(1), readback.is_on_stand_in
    while len(baseline.samples) < (_FEWEST_ROUNDS if is_sparing or perf_counter() > deadline else _MOST_ROUNDS):
        for sampler in order.sample(samplers, len(samplers)):
            sampler.sample(runs_once=is_sparing)
    return Finding(readback, arms, read_samples, skipped)


def diagnose(tensor: Any, *, time: float = 5, out: str | os.PathLike[str] | None = None,
             **what_to_torch_takes: Any) -> dict[str, Any]:
    """Times ttnn.to_torch of `tensor` beside each fix that Python can apply, prints the answer and returns it.

    It measures for `time` seconds, and longer if ten rounds need that. `out` is a folder for the two result files.
    """
    if not isinstance(time, numbers.Real) or not 0 < time < math.inf:
        raise ValueError(f"time is {time!r}, and must be a number of seconds above 0")
    if not isinstance(out, (str, os.PathLike, type(None))):
        raise TypeError(f"out is a {type(out).__name__}, and for diagnose must be the folder for its result files")
    deadline = perf_counter() + time
    with contextlib.nullcontext() if out is None else open_run(out) as run:
        answer = answer_json(_measure(Readback(tensor, what_to_torch_takes), deadline))
        print(answer_text(answer))
        if run is not None:
            answer["files"] = run.save(answer)
            print(f"\nSaved as {answer['files'][0]}")
    return answer
