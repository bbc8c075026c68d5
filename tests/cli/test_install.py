"""The installed programs and libraries, used from outside the checkout."""

import shutil

import pytest

DIAGNOSE = ["diagnose", "--shape", "2048x3", "--kernel", "auto", "--time", "0.01"]


def assert_works_like_the_build(readbench, program):
    assert readbench.json(*DIAGNOSE, program=program)["workload"]["useful_bytes"] == 12288
    built = {path.name for path in (readbench.build / "lib" / "readbench").glob("*.so")}
    assert {path.name for path in (program.parent.parent / "lib" / "readbench").glob("*.so")} == built
    available = [
        [(device["name"], device["available"]) for device in readbench.json("doctor", program=one)["devices"]]
        for one in (program, readbench.path)
    ]
    assert available[0] == available[1]


def build_consumer(readbench, *definitions):
    readbench(
        "-S", readbench.source / "tests" / "install", "-B", "consumer", "-G", "Ninja", *definitions, program="cmake"
    )
    readbench("--build", "consumer", program="cmake")
    return readbench.folder / "consumer"


def test_installed_and_then_moved(readbench):
    readbench("--install", readbench.build, "--prefix", "first", program="cmake")
    prefix = (readbench.folder / "first").rename(readbench.folder / "moved")
    assert_works_like_the_build(readbench, prefix / "bin" / "readbench")
    assert sorted(path.name for path in (prefix / "include" / "readbench").iterdir()) == [
        "copy.hpp",
        "profiler.hpp",
        "strip.hpp",
    ]
    assert sorted(path.name for path in (prefix / "bin").iterdir()) == [
        "readbench",
        "readbench-dispatch",
        "readbench-hugepage",
        "readbench-padding",
        "readbench-pool",
    ]

    consumer = build_consumer(readbench, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert readbench(program=consumer / "uses_copy").stdout == "ok\n"
    for program in (consumer / "uses_copy", consumer / "uses_profiler"):
        libraries = readbench(program, program="ldd").stdout
        assert not [name for name in ("fmt", "hwloc", "numa", "spdlog", "benchmark") if f"lib{name}" in libraries]


def repository_of_the_sources(readbench):
    """A repository of its own, since the checkout may have uncommitted changes, or no history."""
    folder = readbench.folder / "origin"
    for name in ("cmake", "include", "src"):
        shutil.copytree(readbench.source / name, folder / name)
    for name in ("CMakeLists.txt", "LICENSE"):
        shutil.copy(readbench.source / name, folder)
    author = ["-c", "user.name=readbench", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for words in (["init", "-b", "main"], ["add", "."], [*author, "commit", "-m", "Sources"]):
        readbench("-C", folder, *words, program="git")
    return folder.as_uri()


def test_fetch_content_needs_none_of_our_packages(readbench):
    hidden = [
        f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON"
        for name in ("fmt", "nlohmann_json", "benchmark", "spdlog", "PkgConfig")
    ]
    consumer = build_consumer(readbench, f"-DREADBENCH_URL={repository_of_the_sources(readbench)}", *hidden)
    assert readbench(program=consumer / "uses_copy").stdout == "ok\n"


@pytest.mark.parametrize("generator", ["TGZ", "DEB"])
def test_packages(readbench, generator):
    if generator == "DEB" and not shutil.which("dpkg-shlibdeps"):
        pytest.skip("needs dpkg-dev")
    readbench(
        "-G",
        generator,
        "--config",
        readbench.build / "CPackConfig.cmake",
        "-B",
        readbench.folder / "packages",
        program="cpack",
    )
    (package,) = (readbench.folder / "packages").glob("readbench*")
    if generator == "DEB":
        depends = readbench("--field", package, "Depends", program="dpkg-deb").stdout
        assert "libc6" in depends and "mpi" not in depends and "hip" not in depends
        readbench("--extract", package, "unpacked", program="dpkg-deb")
    else:
        shutil.unpack_archive(package, readbench.folder / "unpacked")
    (program,) = readbench.folder.glob("unpacked/*/bin/readbench")
    assert_works_like_the_build(readbench, program)
