"""The installed programs and libraries, used from outside the checkout."""

import re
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
        "buffer_pool.hpp",
        "convert.hpp",
        "copy.hpp",
        "join.hpp",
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
    assert readbench(program=consumer / "uses_convert").stdout == "ok\n"
    assert readbench(program=consumer / "uses_join").stdout == "128256 columns, from 0 to 7\n"
    for program in (consumer / "uses_copy", consumer / "uses_convert", consumer / "uses_profiler"):
        assert not re.search("lib(fmt|hwloc|numa|spdlog|benchmark|hwy)", readbench(program, program="ldd").stdout)


def anchors(page):
    text = re.sub(r"(?ms)^```.*?^```", "", page.read_text())
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ +(.*)", text)}


def test_the_installed_manual_has_no_dead_link(readbench):
    readbench("--install", readbench.build, "--prefix", "prefix", program="cmake")
    manual = readbench.folder / "prefix" / "share" / "doc" / "readbench"
    links = [
        (page, link)
        for page in manual.rglob("*.md")
        for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"(?ms)^```.*?^```|`[^`\n]*`", "", page.read_text()))
        if "://" not in link
    ]
    assert (manual / "README.md", "docs/install.md") in links

    def leads_somewhere(page, link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [f"{page.name}: {link}" for page, link in links if not leads_somewhere(page, link)] == []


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


def test_fetch_content_needs_none_of_our_packages_and_installs_none_of_our_files(readbench):
    hidden = [
        f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON"
        for name in ("fmt", "nlohmann_json", "benchmark", "spdlog", "PkgConfig")
    ]
    hidden.append("-DCMAKE_IGNORE_PATH=/usr/include;/usr/local/include;/include")
    consumer = build_consumer(readbench, f"-DREADBENCH_URL={repository_of_the_sources(readbench)}", *hidden)
    assert readbench(program=consumer / "uses_copy").stdout == "ok\n"
    readbench("--install", consumer, "--prefix", "theirs", program="cmake")
    assert [path.name for path in (readbench.folder / "theirs").rglob("*") if path.is_file()] == ["uses_copy"]

    # Highway's headers are all that readbench::convert needs.
    assert not (consumer / "uses_convert").exists()
    readbench(consumer, "-UCMAKE_IGNORE_PATH", program="cmake")
    planned = readbench("--build", consumer, "--target", "uses_convert", "--", "-n", program="cmake").stdout
    assert "libreadbench_convert.a" in planned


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
