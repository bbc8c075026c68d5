"""Workloads from what ttnn and PyTorch print, and from ops profiles."""

import csv
import io
import json
import re
import shlex
from pathlib import Path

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


def real_print(name):
    """What ttnn 0.81.1 printed for a tensor of ours on a mock device."""
    return (Path(__file__).with_name("prints") / f"{name}.txt").read_text()


@pytest.mark.parametrize("name, devices, useful, moved, commands", [
    ("interleaved", 1, 2000, 65536, 1),
    ("sharded", 1, 1351680, 1354752, 63),
    ("nd-sharded", 1, 210000, 6 * 4 * 16 * 2048, 6),
    ("fp8-blackhole", 1, 3 * 80, 3 * 128, 1),
    ("mesh-2x4", 8, 8 * 2 * 1000, 8 * 65536, 8),
    ("mesh-part", 1, 2 * 1000, 65536, 1),
])
def test_real_prints(readbench, name, devices, useful, moved, commands):
    workload = one(readbench, "--tensor", "-", input=real_print(name))
    figures = ["devices", "useful_bytes", "moved_bytes", "commands"]
    assert [workload[key] for key in figures] == [devices, useful, moved, commands]
    assert workload["useful_bytes"] + sum(workload["waste"].values()) == moved
    again = one(readbench, *shlex.split(workload["flags"]))
    assert {**again, "assumed": []} == {**workload, "assumed": []}


def test_a_tensor_spec(readbench):
    spec = ("TensorSpec(logical_shape=Shape([1, 1, 1, 1024]),tensor_layout=TensorLayout(dtype=DataType::BFLOAT16,"
            "page_config=PageConfig(config=%sPageConfig(tile=Tile(tile_shape={16, 32},face_shape={16, 16}))),"
            "memory_config=MemoryConfig(memory_layout=TensorMemoryLayout::INTERLEAVED,buffer_type=BufferType::DRAM,"
            "shard_spec=std::nullopt,nd_shard_spec=std::nullopt),alignment=Alignment([1])))")
    assert [one(readbench, "--tensor", spec % kind)["moved_bytes"] for kind in ("RowMajor", "Tile")] == [2048, 32768]


def test_one_card_may_print_its_coordinate(readbench):
    text = real_print("interleaved")
    headed = "device_id: 0, MeshCoordinate([0, 0])\n" + text
    assert one(readbench, "--tensor", headed) == one(readbench, "--tensor", text)


def test_the_join_of_a_mesh_is_printed_given_or_assumed(readbench):
    def joined(text, *words):
        workload = one(readbench, "--tensor", text, *words)
        return workload["flags"].split("--mesh ")[1], any("--mesh-dims" in phrase for phrase in workload["assumed"])

    whole = real_print("mesh-2x4")
    parts = whole[:whole.index("TensorTopology")]
    assert joined(whole) == ("2x4 --mesh-dims none,3", False)
    assert joined(parts) == ("2x4 --mesh-dims 2,3", True)
    assert joined(whole, "--mesh-dims", "(0, -1)") == ("2x4 --mesh-dims 0,3", False)
    assert joined(whole, "--mesh", "8") == ("1x8 --mesh-dims none,3", True)
    assert "several tensors" in readbench("describe", "--tensor", parts + parts, code=2).stderr


@pytest.mark.parametrize("name", ["sharded", "mesh-2x4"])
@pytest.mark.parametrize("pasted", [
    lambda text: text.replace(" ", "\u00a0"),
    lambda text: "\x1b[32m2026-10-01 12:00:00.123\x1b[0m | \x1b[1mINFO\x1b[0m | a.b:f:1 - \x1b[1m" + text + "\x1b[0m",
    lambda text: re.sub(r"\d+|[A-Z_]{4,}", lambda word: f"\x1b[1;36m{word[0]}\x1b[0m", text),
    lambda text: "[32m12:00[0m layout.py:7 [1m" + text + "[0m",
    lambda text: "".join(f"[1,0]<stdout>: {line}\r\n" for line in text.splitlines()),
    lambda text: "y = ttnn.to_torch(out, dtype=torch.float32) gave torch.Size([7, 9]) for " + text,
    lambda text: ">>> out = ttnn.to_memory_config(ttnn.to_layout(x, ttnn.TILE_LAYOUT), ttnn.L1_MEMORY_CONFIG)\n" + text,
    lambda text: json.dumps({"message": "\x1b[1m" + text}),
], ids=["no-break spaces", "logger", "highlighted", "escapes lost", "every line", "to_torch", "code", "json"])
def test_a_print_as_people_paste_it(readbench, name, pasted):
    text = real_print(name).partition("TensorTopology")[0]
    assert one(readbench, "--tensor", "-", input=pasted(text)) == one(readbench, "--tensor", text)


def test_a_flag_overrides_a_value_that_we_do_not_know(readbench):
    text = real_print("sharded")
    for old, new, flag in [("BFLOAT16", "MXFP4", "--dtype bf16"), ("BufferType::L1", "BufferType::HBM", "--memory l1"),
                           ("Layout::ROW_MAJOR", "Layout::Z", "--layout row"), ("WIDTH_", "RING_", "--shard width")]:
        assert flag.split()[0] in readbench("describe", "--tensor", text.replace(old, new), code=2).stderr
        assert one(readbench, "--tensor", text.replace(old, new), *flag.split())["flags"] == UNET


@pytest.mark.parametrize("text", [
    "Array([[0., 0., ..., 0.]], shape=(8, 100), dtype=float32)",
    "ShapedArray(float32[8,100])",
    "f32[8,100]{1,0}",
    "(8, 100) float32",
    "<tf.Tensor: shape=(8, 100), dtype=float32, numpy=array([[0.]], dtype=float32)>",
    "TensorSpec(shape=(8, 100), dtype=tf.float32, name=None)",
    "shape=(8, 100) DataType.FLOAT",
    "ShapeDtypeStruct(shape=(8, 100), dtype=float32, sharding=NamedSharding(mesh=Mesh('x': 8)))",
])
def test_another_framework_is_never_taken_for_tiles(readbench, text):
    workload = one(readbench, "--tensor", text)
    assert workload["flags"] == "--shape 8x100 --dtype f32 --layout dense" and "dense (--layout)" in workload["assumed"]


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
    (TENSOR + config(physical="{32, 2688}"), "logical shard"),
    (TENSOR + config(shape="{4, 2000}"), "--shard-shape 4x2682"),
    (f"first: {TENSOR}\nsecond: {TENSOR}", "several tensors"),
    (TENSOR + "\n" + TENSOR.replace("4, 168960", "4, 64"), "more than one shape"),
    (TENSOR + config() + config(way="COL"), "more than one MemoryConfig"),
    (TENSOR.replace("BFLOAT16", "MXFP4"), "--dtype overrides it"),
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


def test_every_output_of_an_op(readbench):
    header = HEADER + [name.replace("_0_", f"_{n}_") for n in range(1, 6) for name in HEADER[3:]]
    small = ["1[1]", "1[1]", "16[9]", "64[64]", "TILE", "BFLOAT16", "DEV_0_DRAM_INTERLEAVED"]
    profile = write_profile(readbench, [OPS[0] + small + [""] * 21 + small, OPS[2] + small + [""] * 28], header)

    def listed(*words):
        answer = readbench.json("describe", "--from", profile, *words)
        return [(w["op"], w["output"], w["moved_bytes"]) for w in answer["workloads"]], list(answer["skipped"])

    assert listed() == ([(1, 1, 2048), (1, 5, 2048), (2, 1, 2048), (1, 0, 491520)], ["2"])
    assert listed("--op", 1) == ([(1, 0, 491520), (1, 1, 2048), (1, 5, 2048)], [])
    assert listed("--op", 1, "--output", 5) == listed("--output", 5) == ([(1, 5, 2048)], [])
    assert "no output 2" in readbench("describe", "--from", profile, "--op", 1, "--output", 2, code=2).stderr
    answer = readbench.json("diagnose", "--from", profile, "--output", 1, "--time", "0.1", "--pages", "4k")
    assert answer["workload"]["moved_bytes"] == 2048


@pytest.mark.parametrize("name, cells, moved, commands", [
    ("sharded", "1[1] 1[1] 4[4] 169344[168960] ROW_MAJOR BFLOAT16 DEV_0_L1_WIDTH_SHARDED", 1354752, 63),
    ("nd-sharded", "3[3] 5[5] 96[70] 128[100] TILE BFLOAT16 DEV_0_L1_ND_SHARDED", 786432, 6),
])
def test_a_profile_with_real_configs_through_a_pipe(readbench, name, cells, moved, commands):
    text = real_print(name)
    row = ["Op", "wormhole_b0", attributes(output_mem_config=text[text.index("MemoryConfig"):].strip()), *cells.split()]
    piped = (readbench.folder / write_profile(readbench, [row])).read_text()
    for words in (["-"], ["/dev/stdin", "--op", 1]):
        workload = one(readbench, "--from", *words, input=piped)
        assert (workload["moved_bytes"], workload["commands"]) == (moved, commands)


def test_a_profile_of_an_unknown_card_needs_the_flag(readbench):
    profile = write_profile(readbench, [["Conv2d", "quasar", *OPS[0][2:]], OPS[-1]])
    refusal = readbench("describe", "--from", profile, code=2).stderr
    assert "'quasar'" in refusal and "--card" in refusal
    assert one(readbench, "--from", profile, "--card", "blackhole")["moved_bytes"] == 491520


def test_a_profile_of_a_mesh_says_that_a_row_is_one_device(readbench):
    profile = write_profile(readbench, [OPS[0] + [device] for device in range(2)], HEADER + ["DEVICE ID"])
    assert any("2 devices" in phrase for phrase in one(readbench, "--from", profile, "--op", 1)["assumed"])
    workload = one(readbench, "--from", profile, "--op", 1, "--mesh", "1x2")
    assert workload["moved_bytes"] == 2 * 491520 and not any("(--mesh)" in phrase for phrase in workload["assumed"])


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
    assert (len({w["op"] for w in answer["workloads"]}), len(answer["skipped"])) == (described, rows - described)
    final = max(answer["workloads"], key=lambda workload: workload["op"])
    assert (final["op"], final["useful_bytes"], final["moved_bytes"], final["commands"]) == last
    assert one(readbench, *shlex.split(final["flags"]))["moved_bytes"] == final["moved_bytes"]


def test_a_public_profile_in_todays_spelling(readbench, public_data):
    def respelled(spec):
        corners = re.findall(r"\(x=(\d+);y=(\d+)\) - \(x=(\d+);y=(\d+)\)", spec[1])
        ranges = ['{"start":{"x":%s;"y":%s};"end":{"x":%s;"y":%s}' % corner for corner in corners]
        return f"ShardSpec{{grid=[{'; '.join(ranges)}]; shape=[{spec[2]}]; orientation={spec[3]}}}"

    original = public_data / "tt-perf-report" / "ops_perf_results_2025_09_18_11_39_20.last40.csv"
    header, *rows = csv.reader(io.StringIO(original.read_text()))
    pattern = r"\bShardSpec\(grid=(.*?);shape=\{(.*?)\};orientation=([\w:]+).*?\)"
    today = [[re.sub(pattern, respelled, cell) for cell in row] for row in rows]
    assert today != rows
    assert readbench.json("describe", "--from", write_profile(readbench, today, header)) == readbench.json(
        "describe", "--from", original)
