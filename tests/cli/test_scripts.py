"""The shell scripts, on trees that the tests write."""

import shutil

import pytest


@pytest.fixture
def pool(readbench):
    folder = readbench.folder / "nodes" / "node1" / "hugepages" / "hugepages-2048kB"
    folder.mkdir(parents=True)

    def run(*words, code=0):
        (folder / "nr_hugepages").write_text("10\n")
        (folder / "free_hugepages").write_text("4\n")
        done = readbench(
            *words,
            program=readbench.source / "scripts" / "hugepages.sh",
            code=code,
            env={"READBENCH_NODES_DIR": str(readbench.folder / "nodes")}
        )
        return int((folder / "nr_hugepages").read_text()), done.stdout + done.stderr

    return run


def test_the_pool_grows_and_shrinks_around_the_pages_in_use(pool):
    assert pool("show")[1].splitlines()[1].split() == ["1", "2048kB", "10", "4"]
    assert pool("reserve", "2m", 11, 1)[0] == 17
    assert pool("reserve", "2m", 3, 1)[0] == 10
    assert pool("release", "2m", 3, 1)[0] == 7
    assert pool("release", "2m", 99, 1)[0] == 6


@pytest.mark.parametrize(
    "words, code",
    [("reserve 3m 1 1", 2), ("reserve 2m -1 1", 2), ("reserve 2m", 2), ("grow", 2), ("reserve 1g 1 1", 4)],
)
def test_a_bad_request_changes_no_pool(pool, words, code):
    assert pool(*words.split(), code=code)[0] == 10


def test_set_up_that_cannot_install_lists_what_is_missing(readbench):
    tools = readbench.folder / "tools"
    tools.mkdir()
    for name in ("bash", "dirname", "cat"):
        (tools / name).symlink_to(shutil.which(name))
    text = readbench(program=readbench.source / "scripts" / "run.sh", env={"PATH": str(tools)}, code=4).stderr
    assert "there is no apt-get" in text and "sudo apt-get install g++ cmake ninja-build" in text
