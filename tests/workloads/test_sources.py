"""Workloads from what ttnn and PyTorch print, and from ops profiles."""

import csv
import io
import shlex

import pytest

TENSOR = """ttnn.Tensor([[[[ 0.50000, -1.00000,  ...,  2.5e-03],
               ...]]], shape=Shape([1, 1, 4, 168960]), dtype=DataType::BFLOAT16, layout=Layout::ROW_MAJOR)"""
UNET = ("--shape 1x1x4x168960 --dtype bf16 --layout row --shard width --grid 9x7 --shard-shape 4x2688 "
        "--card wormhole --memory l1")
ND = "NdShardSpec(shard_shape=Shape([2, 32, 32]),grid={[(x=0,y=0) - (x=1,y=1)]},orientation=ROW_MAJOR)"


def config(kind="WIDTH", grid="{[(x=0,y=0) - (x=7,y=6)], [(x=0,y=7) - (x=6,y=7)]}", shape="{4, 2688}", way="ROW",
           physical="std::nullopt", nd="std::nullopt"):
    shard = (f"ShardSpec(grid={grid},shape={shape},orientation=ShardOrientation::{way}_MAJOR,"
             f"mode=ShardMode::PHYSICAL,physical_shard_shape={physical})") if shape else "std::nullopt"
    return (f"MemoryConfig(memory_layout=TensorMemoryLayout::{kind}_SHARDED,buffer_type=BufferType::L1,"
            f"shard_spec={shard},nd_shard_spec={nd},created_with_nd_shard_spec=0)")


def one(readbench, *words, **options):
    (workload,) = readbench.json("describe", *words, **options)["workloads"]
    return workload


@pytest.mark.parametrize("text", [
    f"{TENSOR} {config()}",
    f"{config()}\n{TENSOR}",
    f"{TENSOR} {config(nd=ND)}".upper(),
    "Shape([1, 1, 4, 168960]) <DataType.BFLOAT16: 0> Layout.ROW_MAJOR "
    + config(grid="{[0-0 - 8-6]}", shape="[4, 2688]"),
], ids=["tensor first", "config first", "capitals", "attributes"])
def test_a_printed_ttnn_tensor(readbench, text):
    workload = one(readbench, "--tensor", text)
    assert workload["flags"] == UNET
    assert workload["assumed"] == ["Wormhole (--card)"]


def test_text_from_a_file_or_stdin_and_flags_that_override_it(readbench):
    (readbench.folder / "printed.txt").write_text(TENSOR + "\r\n" + config(), encoding="utf-16")
    assert one(readbench, "--tensor", "@printed.txt")["flags"] == UNET
    assert one(readbench, "--tensor", "-", input=TENSOR + config())["flags"] == UNET
    assert one(readbench, "--tensor", config(), *"--shape 1x1x4x168960 --layout row".split())["flags"] == UNET
    changed = one(readbench, "--tensor", TENSOR, "--tensor", config(), *"--card blackhole --shard interleaved".split())
    assert (changed["commands"], changed["page_bytes"], changed["assumed"]) == (1, 337920, [])


def test_what_a_text_does_not_say_is_listed(readbench):
    workload = one(readbench, "--tensor", "Shape([16, 7168]) DataType.BFLOAT8_B Layout.TILE Tile with shape: [16, 32]")
    assert workload["moved_bytes"] == 121856 and workload["flags"].endswith("--to f32")
    assert [phrase[phrase.index("(") + 1:-1] for phrase in workload["assumed"]] == ["--card", "--shard", "--memory"]


@pytest.mark.parametrize("text, flags", [
    ("torch.Size([1, 128256]) torch.float32", "--shape 1x128256 --dtype f32"),
    ("(torch.bfloat16, torch.Size([8]))", "--shape 8 --dtype bf16"),
    ("torch.Size([]) torch.int64", "--shape 1 --dtype i64"),
    ("tensor(..., device='cuda:0', size=(2, 3), dtype=torch.float16)", "--shape 2x3 --dtype f16"),
    ("torch.Size([2, 3])", "--shape 2x3 --dtype f32"),
])
def test_pytorch_means_dense(readbench, text, flags):
    assert one(readbench, "--tensor", text)["flags"] == flags + " --layout dense"


@pytest.mark.parametrize("text, message", [
    ("hello", "print(t.shape, t.dtype)"),
    (config(), "gives no shape"),
    (TENSOR + config()[:150], "never closed"),
    (TENSOR + config(shape=None), "does not give the shard"),
    (TENSOR + config(shape=None, nd=ND), "N dimensions"),
    (TENSOR + config(physical="{32, 2688}"), "logical shard"),
    (TENSOR + config(shape="{4, 2000}"), "--shard-shape 4x2682"),
    (TENSOR + TENSOR, "mesh"),
    ("torch.Size([2]) torch.complex64", "complex64"),
], ids=lambda value: value[-20:])
def test_what_cannot_be_modelled_is_refused_by_name(readbench, text, message):
    assert message in readbench("describe", "--tensor", text, code=2).stderr


def attributes(**configs):
    return "{" + "; ".join(f"'{key}': '{value.replace(',', ';')}'" for key, value in configs.items()) + "}"


GRID = "{[(x=0,y=0) - (x=4,y=3)]}"
HEADER = ["OP CODE", "DEVICE ARCH", "ATTRIBUTES", *(f"OUTPUT_0_{side}_PAD[LOGICAL]" for side in "WZYX"),
          "OUTPUT_0_LAYOUT", "OUTPUT_0_DATATYPE", "OUTPUT_0_MEMORY"]
BLOCKS = ["1[1]", "1[1]", "480[480]", "512[512]", "TILE", "BFLOAT16", "DEV_0_L1_BLOCK_SHARDED"]
OPS = [
    ["Conv2d", "blackhole", attributes(input_mem_config=config("BLOCK", GRID, "{128, 128}"),
                                       memory_config=config("BLOCK", GRID, "{96, 128}", "COL")), *BLOCKS],
    ["HaloDeviceOperation", "blackhole", attributes(output_memory_config=config("BLOCK", GRID, "{128, 128}")), *BLOCKS],
    ["Matmul", "blackhole", attributes(output_mem_config=config("BLOCK", shape=None)), *BLOCKS],
    ["Broken", "blackhole", "", "1[1]", "1[1]", "many", "1[1]", "TILE", "BFLOAT16", "DEV_0_DRAM_INTERLEAVED"],
    ["*Head* \x1b|", "", "", "1[1]", "1[1]", "32[19]", "768[768]", "TILE", "BFLOAT8_B", "DEV_0_DRAM_INTERLEAVED"],
    ["finished", *[""] * 9],
]


def write_profile(readbench, rows, header=HEADER, before="", encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *rows])
    (readbench.folder / "ops.csv").write_bytes((before + text.getvalue()).encode(encoding))
    return "ops.csv"


@pytest.mark.parametrize("saved", [
    {},
    {"delimiter": ";", "encoding": "utf-8-sig", "before": "ResNet, first try\r\n\r\n"},
    {"delimiter": "\t", "encoding": "utf-16", "header": [name.lower() for name in HEADER]},
], ids=["as written", "semicolons", "unicode text"])
def test_a_profile_is_ranked_by_waste(readbench, saved):
    answer = readbench.json("describe", "--from", write_profile(readbench, OPS, **saved))
    assert [(w["op"], w["moved_bytes"], w["commands"]) for w in answer["workloads"]] == [(5, 26112, 1), (1, 491520, 20)]
    assert "--shard-shape 96x128 --orientation column --card blackhole" in answer["workloads"][1]["flags"]
    reasons = {"2": "Halo", "3": "does not give the shard", "4": "'many'", "6": "no output"}
    assert answer["skipped"].keys() == reasons.keys()
    assert all(reason in answer["skipped"][op] for op, reason in reasons.items())


def test_one_op_of_a_profile(readbench):
    profile = write_profile(readbench, OPS)
    assert one(readbench, "--from", profile, "--op", 5)["flags"].endswith("--card wormhole --memory dram --to f32")
    assert one(readbench, "--from", profile, "--op", 3, *"--shard-shape 96x128 --grid 4x5".split())["commands"] == 20
    for words, message in [("--op 3", "op 3 (Matmul)"), ("--op 6", "no output"), ("--op 7", "6 rows"),
                           ("--site 1", "--op"), ("--preset classifier", "cannot be combined")]:
        assert message in readbench("describe", "--from", profile, *words.split(), code=2).stderr


def test_a_question_takes_the_last_output(readbench):
    answer = readbench.json("diagnose", "--from", write_profile(readbench, OPS), "--time", "0.1", "--pages", "4k")
    assert answer["workload"]["moved_bytes"] == 26112


def test_an_ops_name_stays_text(readbench):
    profile = write_profile(readbench, OPS)
    for words in ([], ["--op", 5]):
        assert "\x1b" not in readbench("describe", "--from", profile, *words).stdout
        assert "*Head*" not in readbench("describe", "--from", profile, "--markdown", *words).stdout


def test_the_older_columns_have_only_the_padded_shape(readbench):
    header = [name.removesuffix("_PAD[LOGICAL]") for name in HEADER]
    row = ["Transpose", "", "", "12", "1.0", "64", "256", "TILE", "BFLOAT16", "DEV_1_L1_INTERLEAVED"]
    workload = one(readbench, "--from", write_profile(readbench, [row], header))
    assert workload["moved_bytes"] == 12 * 64 * 256 * 2 and "padded shape" in workload["assumed"][0]


@pytest.mark.parametrize("header, rows, message", [
    (["name", "value"], [["a", "1"]], "OP CODE"),
    (HEADER[:-1], [], "OUTPUT_0_MEMORY"),
    (HEADER[:3] + HEADER[4:], [], "OUTPUT_0_W"),
    (HEADER, OPS[-1:], "no op has an output"),
])
def test_a_file_that_is_no_profile(readbench, header, rows, message):
    assert message in readbench("describe", "--from", write_profile(readbench, rows, header), code=2).stderr


def test_a_call_site_of_a_trace(readbench):
    trace = readbench.source / "tests" / "inspect" / "seeds" / "recording.json"
    site = readbench.json("inspect", trace)["sites"][0]
    workload = one(readbench, "--from", trace)
    assert workload["name"] == site["name"] and "--pitch" in workload["flags"]
    assert site["flags"].startswith(workload["flags"])
    assert one(readbench, "--from", trace, "--site", 1, "--reads", 2)["commands"] == 2
    assert "--site" in readbench("describe", "--from", trace, "--op", 1, code=2).stderr


@pytest.mark.parametrize("name, rows, described, last", [
    ("bh20_oft.last40.csv", 40, 38, (40, 50562, 808992, 20)),
    ("bh20_oft_integral_image_trace.csv", 27, 21, (26, 3932160, 3932160, 1)),
    ("ops_perf_results_2025_09_18_11_39_20.last40.csv", 40, 30, (38, 101124, 101760, 1)),
])
def test_public_profiles(readbench, public_data, name, rows, described, last):
    answer = readbench.json("describe", "--from", public_data / "tt-perf-report" / name)
    assert (len(answer["workloads"]), len(answer["skipped"])) == (described, rows - described)
    final = max(answer["workloads"], key=lambda workload: workload["op"])
    assert (final["op"], final["useful_bytes"], final["moved_bytes"], final["commands"]) == last
    assert one(readbench, *shlex.split(final["flags"]))["moved_bytes"] == final["moved_bytes"]
