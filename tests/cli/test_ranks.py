"""Several ranks under Open MPI, on this host."""

import os
import shutil

import pytest

CPUS = sorted(os.sched_getaffinity(0))
COPY = ["run", "copy.*cold", "--bytes", "1MiB", "--kernel", "memcpy", "--case-time", "0.05"]


@pytest.fixture
def mpirun(readbench):
    if not shutil.which("mpirun") or not (readbench.build / "lib" / "readbench" / "mpi.so").exists() or len(CPUS) < 2:
        pytest.skip("needs Open MPI and two CPUs")

    def prefix(binding="none"):
        return [
            "mpirun",
            "--allow-run-as-root",
            "--oversubscribe",
            "--mca",
            "btl",
            "self,vader",
            "--mca",
            "pml",
            "ob1",
            "-n",
            "2",
            "--bind-to",
            binding,
        ]

    return prefix


def own_kernel(readbench, symbol):
    return ["--kernel", f"{readbench.build}/tests/libuser_kernels.so:{symbol}"]


@pytest.mark.parametrize("binding", ["core", "none"])
def test_two_ranks_get_two_cpus_and_write_one_result(readbench, mpirun, binding):
    output = readbench.json(
        *COPY,
        "--set",
        "kernel=memcpy,library",
        "--repetitions",
        "2",
        "--strict",
        "--benchmark_enable_random_interleaving=true",
        prefix=mpirun(binding),
    )
    assert len(list((readbench.folder / "results").iterdir())) == 2 and len(readbench.cases()) == 2
    assert sum(row["run_type"] == "iteration" for row in output["benchmarks"]) == 4
    for rows in readbench.cases().values():
        assert (rows["ranks"], rows["ranks_sharing_cpu"], rows["threads_pinned_min"], rows["threads_pinned_max"]) == (
            2,
            0,
            1,
            1,
        )
        assert rows["cpu_min"] < rows["cpu_max"]
        assert rows["time_min(s)"] <= rows["time_max(s)"] <= rows["time(s)"]
        assert 0 < rows["peak_memory_bytes_min"] <= rows["peak_memory_bytes_max"]
        assert rows["total(GB/s)"] == pytest.approx(2 * 2**20 / rows["time(s)"] / 1e9)


def test_ranks_on_one_cpu_are_named_and_fail_strict(readbench, mpirun):
    prefix = ["taskset", "-c", CPUS[0], *mpirun()]
    assert f"ranks 0, 1 share CPU {CPUS[0]}" in readbench(*COPY, prefix=prefix).stderr
    assert [rows["ranks_sharing_cpu"] for rows in readbench.cases().values()] == [2]
    assert "placement is not verified" in readbench(*COPY, "--strict", prefix=prefix, code=3).stderr


def test_one_rank_that_cannot_pin_is_named(readbench, mpirun):
    second = f'[ "$OMPI_COMM_WORLD_RANK" = 0 ] || set -- {readbench.build}/bin/restrict_self affinity "$@"; exec "$@"'
    assert (
        "on rank 1, a thread did not stay pinned"
        in readbench(*COPY, prefix=[*mpirun(), "sh", "-c", second, "-"]).stderr
    )
    (rows,) = readbench.cases().values()
    assert (rows["threads_pinned_min"], rows["threads_pinned_max"]) == (0, 1)


def test_a_failure_on_one_rank_ends_all_with_its_reason(readbench, mpirun):
    done = readbench(*COPY, *own_kernel(readbench, "wrong_on_second_rank"), prefix=mpirun(), code=3)
    assert "rank 1: " in done.stderr and "wrong byte at offset" in done.stderr
    assert readbench.cases() == {} and readbench.config()["complete"] is False


def test_ceiling_gives_the_total(readbench, mpirun):
    answer = readbench.json("ceiling", "--bytes", "256KiB", "--time", "0.01", prefix=mpirun())
    assert all(arm["total_gbps"] == pytest.approx(2 * arm["moved_gbps"]) for arm in answer["arms"])


def test_without_mpi_a_launcher_is_refused(readbench):
    launched = {"OMPI_COMM_WORLD_SIZE": "2", "OMPI_COMM_WORLD_RANK": "0"}
    (readbench.folder / "bin").mkdir()
    without_plugins = shutil.copy(readbench.path, readbench.folder / "bin")
    assert "READBENCH_MPI=ON" in readbench(*COPY, program=without_plugins, env=launched, code=4).stderr
    assert "measures one process" in readbench("diagnose", env=launched, code=2).stderr
    assert not (readbench.folder / "results").exists()


@pytest.mark.parametrize(
    "more, code",
    [
        ({}, 0),
        ({"SLURM_PROCID": "0", "SLURM_PTY_PORT": "40000"}, 0),
        ({"SLURM_PROCID": "0", "SLURM_STEP_ID": "4294967290"}, 0),
        ({"SLURM_PROCID": "2", "SLURM_STEP_ID": "0"}, 2),
    ],
)
def test_one_process_in_a_slurm_shell_runs_and_a_task_of_srun_does_not(readbench, more, code):
    env = {"SLURM_STEP_NUM_TASKS": "4", **more}
    done = readbench("padding", "--shape", "32x32", "--time", "0.01", env=env, code=code)
    assert ("env -u SLURM_STEP_NUM_TASKS" in done.stderr) == (code == 2)
