"""Workloads given by flags: what `describe` counts, and that a measurement moves the same."""

import csv
import shlex
from pathlib import Path

import pytest

# Pages as tt-metalium 0.59 placed them, with its rule for reading applied.
with open(Path(__file__).with_name("tensors.csv"), newline="") as table:
    CHECKED = list(csv.DictReader(table))


def described(readbench, flags):
    (workload,) = readbench.json("describe", *shlex.split(flags))["workloads"]
    return workload


def counts(workload):
    return workload["page_bytes"], workload["moved_bytes"], workload["commands"]


def measured(readbench, flags, pattern="strategy:strip-after.*dest:reused"):
    readbench("run", f"padding/readback.*{pattern}", *shlex.split(flags), "--case-time", "0.001", "--pages", "4k")
    ((name, rows),) = readbench.cases().items()
    return name, rows


@pytest.mark.parametrize("row", CHECKED, ids=[str(n) for n in range(1, 24)])
def test_the_checked_tensors_are_exact(readbench, row):
    workload = described(readbench, row["flags"])
    assert counts(workload) == (int(row["page_bytes"]), int(row["moved_bytes"]), int(row["commands"]))
    assert workload["useful_bytes"] + sum(workload["waste"].values()) == workload["moved_bytes"]
    again = described(readbench, workload["flags"])
    assert {**again, "assumed": []} == {**workload, "assumed": []}


@pytest.mark.parametrize("flags, expected", [
    ("--shape 1x128256 --dtype f32 --layout dense", (513024, 513024, 1)),
    ("--shape 4x32 --dtype torch.int64 --layout dense", (256, 1024, 1)),
    ("--shape 1080x5760 --dtype u8 --pitch 6144", (5760, 1079 * 6144 + 5760, 1)),
    ("--shape 1080x5760 --dtype u8 --layout dense --pitch 6K --reads 1080", (5760, 1080 * 5760, 1080)),
    ("--shape 10x7 --dtype u8 --layout dense --pitch 9 --reads 3", (7, 34 + 25 + 25, 3)),
    ("--shape 32x64 --shard width --cores 4", (2048, 4096, 2)),
    ("--shape 8x3 --layout row --shard interleaved --memory l1", (6, 128, 1)),
    ("--shape 8x3 --layout row --shard interleaved --card blackhole --align 8", (6, 64, 1)),
    ("--blocks 1048576 --block-bytes 1K", (1024, 1 << 30, 1048576)),
    ("--preset unet-2025", (5376, 1354752, 63)),
    ("--preset nv12-1080p", (1920, 1619 * 2048 + 1920, 1)),
    ("--preset llm-logits-bfp8", (1088, 4360704, 1)),
    ("--preset llm-logits-1x8", (2048, 32 * 128256 * 2, 8)),
    ("--preset video-4x8", (160, 3 * 81 * 720 * 1280, 32)),
    ("--shape 32x64 --shard width --cores 4 --mesh 2x3 --mesh-dims none,none", (2048, 6 * 4096, 12)),
    ("--shape 5x64x64 --shard-shape 2x32x64 --cores 4", (2048, 4 * 2 * 4 * 2048, 4)),
    ("--shape 3x5x70x100 --layout row --shard nd --shard-shape 2x30x44 --cores 5 --memory l1", (88, 432000, 5)),
])
def test_counts(readbench, flags, expected):
    assert counts(described(readbench, flags)) == expected


@pytest.mark.parametrize("pasted, plain", [
    ("--shape 'torch.Size([1, 32])' --dtype torch.bfloat16", "--shape 1x32"),
    ("--shape 'Shape([1, 19[32], 768])' --dtype DataType::BFLOAT8_B", "--shape 1x19x768 --dtype bfloat8_b"),
    ("--shape '(1024,)' --dtype '<DataType.UINT32: 2>' --layout ROW_MAJOR", "--shape 1024 --dtype u32 --layout row"),
    ("--shape 1×32 --dtype ttnn.float32 --layout ttnn.ROW_MAJOR_LAYOUT", "--shape 1x32 --dtype f32 --layout row"),
    ("--layout row-major --shard TensorMemoryLayout::BLOCK_SHARDED --orientation ShardOrientation.COL_MAJOR",
     "--layout row --shard block --orientation column"),
    ("--layout tiled --shard height-sharded --grid 'CoreGrid(x=8, y=7)'", "--grid 8x7"),
    ("--grid '{[(x=1,y=2) - (x=5,y=5)]}' --shard-shape '{16896, 32}'", "--grid 5x4 --shard-shape 16896x32"),
    ("--card Arch.WORMHOLE_B0 --memory BufferType::L1 --tile 'Tile with shape: [16, 32]'",
     "--card wormhole --memory l1 --tile 16x32"),
    ("--preset UNET_2025", "--preset unet-2025"),
])
def test_flags_take_what_people_paste(readbench, pasted, plain):
    assert described(readbench, pasted)["flags"] == described(readbench, plain)["flags"]


@pytest.mark.parametrize("flags, message", [
    ("--shape 1000x200 --shard block --grid 8x4 --shard-shape 128x64", "--shard-shape 256x64"),
    ("--shape 64x64 --shard-shape 32x32", "--shard-shape 32x64"),
    ("--shape 64x64 --shard-shape 40x64", "would split a tile"),
    ("--shape 64x64 --shard interleaved --shard-shape 32x64", "an interleaved tensor has no --shard-shape"),
    ("--tile 3x32", "--tile 4x32"),
    ("--layout row --tile 1x32", "has no --tile"),
    ("--shape 4x100 --dtype u8 --pitch 99", "--pitch 100"),
    ("--shape 4x100 --reads 5", "--reads 4"),
    ("--shape 4x100 --layout row --pitch 256", "--layout dense"),
    ("--shape 4x100 --layout dense --card wormhole", "a dense tensor has no --card"),
    ("--shape 4x100 --dtype int64", "--layout dense"),
    ("--shape 2000000x1 --reads 1048577", "1,048,576"),
    ("--blocks 1048577 --block-bytes 1", "1,048,576"),
    ("--preset kv-cache --card wormhole", "scattered blocks have no --card"),
    ("--op 3", "--from"),
    ("--output 1", "--from"),
    ("--shape 4x100 --layout dense --mesh 1x2", "a dense tensor has no --mesh"),
    ("--shape 4x100 --mesh 1x2 --mesh-dims 2", "from 0 to 1"),
    ("--mesh 2x2 --mesh-dims 1,2,3", "for each axis"),
    ("--mesh 33x32", "1,024"),
    ("--shape 64x64 --shard nd", "--shard-shape"),
    ("--shape 2x64x64 --shard-shape 1x40x64", "--shard-shape 1x64x64"),
    ("--shape 2x64x64 --shard height --shard-shape 1x64x64", "--shard nd"),
    ("--shape 2x64x64 --shard-shape 72057594037927936x64x64", "2^56"),
    ("--dtype u8 --to f32", "u8 is not converted"),
])
def test_refusals_name_the_way_out(readbench, flags, message):
    assert message in readbench("describe", *flags.split(), code=2).stderr


@pytest.mark.parametrize("flags, assumed", [
    ("", "preset"),
    ("--preset unet-2025", ""),
    ("--preset classifier --shard height --mesh 1x2", "grid shard-shape mesh-dims"),
    ("--blocks 2 --block-bytes 1K", ""),
    ("--shape 64x64", "dtype layout tile card shard memory grid shard-shape"),
    ("--shape 64x64 --dtype f32 --layout row --card wormhole --shard interleaved --memory dram", ""),
    ("--shape 64x64 --dtype f32 --layout dense", "pitch reads"),
    ("--shape 64x64 --pitch 128 --reads 1", "dtype"),
])
def test_what_is_not_given_is_listed_as_assumed(readbench, flags, assumed):
    phrases = described(readbench, flags)["assumed"]
    assert [phrase.partition("(--")[2].rstrip(")") for phrase in phrases] == assumed.split()


@pytest.mark.parametrize("flags, links, phrase", [
    ("--mesh 1x8 --card wormhole", 4, "n300"),
    ("--mesh 2x2 --card blackhole", 4, "a link for each chip"),
])
def test_a_mesh_says_how_its_chips_share_links(readbench, flags, links, phrase):
    mesh = described(readbench, flags)
    assert mesh["link_gbps"] == pytest.approx(links * described(readbench, flags + " --mesh 1x1")["link_gbps"])
    assert phrase in mesh["assumed"][-1]


def test_padding_of_every_pixel_is_warned_of(readbench):
    (warning,) = readbench.json("describe", *"--shape 1080x1920x3 --dtype u8 --layout row".split())["warnings"]
    assert "--shape 1080x5760" in warning and "--layout dense" in warning
    assert readbench.json("describe", *"--shape 1080x5760 --dtype u8 --layout row".split())["warnings"] == []


def test_text_and_markdown_say_the_same(readbench):
    flags = "--shape 262144x16 --layout row --shard interleaved --card wormhole".split()
    for form in ([], ["--markdown"]):
        text = " ".join(readbench("describe", *flags, *form).stdout.split())
        assert "8,388,608" in text and "0.880 GB/s" in text and "published rate for 32 B pages" in text
        assert "--shape 262144x16 --dtype bf16 --layout row --shard interleaved --card wormhole --memory dram" in text


@pytest.mark.parametrize("flags, name", [
    ("--shape 96x40 --layout row --align 64 --cores 3", "96x40-bf16-row-a64-height-3x1/"),
    ("--shape 96x40 --shard block --grid 3x2 --shard-shape 32x32 --orientation column --tile 16x32 --card blackhole",
     "96x40-bf16-tile-a64-block-3x2-s32x32-column-t16x32-blackhole-dram/"),
    ("--shape 4x64x40 --shard-shape 2x32x32 --cores 4", "4x64x40-bf16-tile-a32-nd-2x2-s2x32x32/"),
    ("--shape 96x40 --pitch 100 --reads 7", "96x40-bf16-dense-p100-r7/"),
])
def test_a_measurement_moves_what_was_described(readbench, flags, name):
    case, rows = measured(readbench, flags)
    workload = described(readbench, flags)
    assert f"workload:{name}" in case
    assert (rows["moved_bytes"], rows["commands"]) == (workload["moved_bytes"], workload["commands"])


def test_the_slot_follows_the_card_and_not_the_pages(readbench):
    _, rows = measured(readbench, "--shape 64x8 --layout row --cores 2 --card blackhole --memory l1")
    assert (rows["moved_bytes"], rows["command_bytes"]) == (64 * 16, 2 * 256)


def test_block_floats_are_converted_and_timed(readbench):
    case, rows = measured(readbench, "--shape 64x70 --dtype bfloat4_b --set to=f32")
    assert "/to:f32" in case
    assert rows["verified_bytes"] == 64 * 70 * 4 and rows["convert_time(s)"] > 0


def test_a_fused_strip_has_no_rate_for_padding_that_it_never_reads(readbench):
    _, rows = measured(readbench, "--shape 4096x1", "strategy:strip-fused.*dest:reused")
    assert rows["moved_bytes"] == 32 * rows["useful_bytes"] and rows["moved(GB/s)"] == rows["useful(GB/s)"]


def test_a_narrower_host_type_is_verified_too(readbench):
    _, rows = measured(readbench, "--shape 64x70 --dtype f32 --layout dense --set to=bf16")
    assert rows["verified_bytes"] == 64 * 70 * 4 and rows["convert_time(s)"] > 0
