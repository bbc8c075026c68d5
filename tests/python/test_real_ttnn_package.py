"""The package against the real ttnn, bit for bit. scripts/ttnn.sh installs ttnn, and runs this on mock devices.

A mock device gives back zeros, so the values are checked on tensors that stay on the host.
"""

import csv
import functools
import hashlib
import itertools
import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import readbench
from readbench import _ttnn

ttnn = pytest.importorskip("ttnn")
torch = pytest.importorskip("torch")
pytestmark = pytest.mark.skipif("TT_METAL_MOCK_CLUSTER_DESC_PATH" not in os.environ, reason="run scripts/ttnn.sh")

TILE, ROW = ttnn.TILE_LAYOUT, ttnn.ROW_MAJOR_LAYOUT
FLOATS = [ttnn.bfloat16, ttnn.float32]
BLOCKS = [ttnn.bfloat8_b, ttnn.bfloat4_b]
INTEGERS = [ttnn.uint8, ttnn.int8, ttnn.uint16, ttnn.uint32, ttnn.int32]
KINDS = [*itertools.product(FLOATS + INTEGERS, [TILE, ROW]), *itertools.product(BLOCKS, [TILE])]
SHAPES = [(), (50,), (0, 5), (32, 32), (2, 3, 40, 50), (1, 1, 5280, 1), (300, 1000), (2, 1, 2, 33, 65)]
RESULT_TYPES = [None, torch.float32, torch.bfloat16, torch.float64]


@pytest.fixture(scope="module")
def mesh():
    opened = ttnn.open_mesh_device(ttnn.MeshShape(2, 4))
    yield opened
    ttnn.close_mesh_device(opened)


@pytest.fixture
def passes(monkeypatch):
    """Has small tensors read as large ones are, and lists the passes that were ours and not ttnn's."""
    monkeypatch.setattr(_ttnn, "_ttnn_is_as_fast", lambda *_: False)
    for kind in KINDS:
        _ttnn._agrees_with_ttnn(*kind)
    made, read = [], _ttnn._read_in_one_pass

    def listed(*arguments):
        values = read(*arguments)
        made.extend([] if values is None else [values.shape])
        return values

    monkeypatch.setattr(_ttnn, "_read_in_one_pass", listed)
    return made


def tensor_of(shape, dtype=ttnn.bfloat16, layout=TILE, **options):
    seeded = torch.Generator().manual_seed(1)
    if dtype in INTEGERS:
        values = torch.randint(-2**31, 2**31, shape, dtype=torch.int32, generator=seeded)
    else:
        values = torch.randn(shape, generator=seeded)
    return ttnn.from_torch(values, dtype=dtype, layout=layout, **options)


def bits(values):
    flat = torch.empty(values.numel(), dtype=values.dtype).copy_(values.reshape(-1))
    return type(values), values.dtype, values.shape, hashlib.sha1(flat.view(torch.uint8).numpy()).hexdigest()


def outcome(function, *arguments, **options):
    try:
        return bits(function(*arguments, **options))
    except (RuntimeError, TypeError) as error:
        return type(error), re.split("backtrace|Called with", str(error))[0]


def assert_same(*arguments, **options):
    assert bits(readbench.to_torch(*arguments, **options)) == bits(ttnn.to_torch(*arguments, **options))


def shard_bytes(tensor):
    return np.from_dlpack(tensor.host_buffer().get_shard(ttnn.MeshCoordinate(0, 0)))


@pytest.mark.parametrize("dtype, layout", KINDS, ids=str)
def test_every_type_and_shape(passes, dtype, layout):
    for shape in SHAPES:
        tensor = tensor_of(shape, dtype, layout)
        for to in RESULT_TYPES:
            assert_same(tensor, to)
        array = readbench.to_numpy(tensor)
        expected = ttnn.to_torch(tensor, None if dtype in INTEGERS else torch.float32).numpy()
        assert (array.dtype, array.shape, array.tobytes()) == (expected.dtype, expected.shape, expected.tobytes())
    assert len(passes) == len(SHAPES) * (len(RESULT_TYPES) + 1)


def hard_floats(rows, columns):
    """Every exponent comes up, with others close below it, and with ties and zeros."""
    random, count = np.random.default_rng(1), rows * columns
    top = np.arange(count) // 16 % 256
    below = np.minimum(top, random.integers(0, np.where(random.random(count) < 0.25, 40, 8)))
    fraction = random.integers(0, 2**23, count) & (-1 << random.integers(0, 24, count)) | (random.random(count) < 0.1)
    magnitude = np.where(random.random(count) < 0.06, 0, (top - below) << 23 | fraction)
    return torch.from_numpy((random.integers(0, 2, count) << 31 | magnitude).astype("u4").view("f4")).view(rows, -1)


@pytest.mark.parametrize("tile", list(itertools.product([1, 2, 4, 8, 16, 32], [16, 32])), ids=str)
@pytest.mark.parametrize("dtype", [ttnn.float32, *BLOCKS], ids=str)
def test_every_tile_both_ways(passes, dtype, tile):
    for values in (hard_floats(125, 500), hard_floats(125, 500).bfloat16()):
        tensor = ttnn.from_torch(values, dtype=dtype, layout=TILE, tile=ttnn.Tile(list(tile)))
        assert np.array_equal(readbench.encode(values, dtype, tile=tile), shard_bytes(tensor))
    written = torch.from_dlpack(tensor.host_buffer().get_shard(ttnn.MeshCoordinate(0, 0)))
    written.random_(0, 256, generator=torch.Generator().manual_seed(1))
    assert_same(tensor)
    assert len(passes) == 1


@pytest.mark.parametrize("dtype", FLOATS + BLOCKS, ids=str)
def test_encode_gives_ttnns_bytes(dtype):
    for shape, source in itertools.product(SHAPES, [torch.float32, torch.bfloat16]):
        values = torch.randn(shape, dtype=source)
        expected = shard_bytes(ttnn.from_torch(values, dtype=dtype, layout=TILE))
        assert np.array_equal(readbench.encode(values, dtype), expected), (shape, source)


def test_a_torch_tensors_type_is_what_it_holds():
    integers, floats = torch.ones(4, 4, dtype=torch.uint16), torch.ones(4, 4, dtype=torch.bfloat16)
    with pytest.raises(TypeError, match=r"holds uint16.*to\(torch.float32\)"):
        readbench.encode(integers, "bfloat16")
    with pytest.raises(TypeError, match="holds bfloat16"):
        readbench.encode(floats, "uint16")
    with pytest.raises(TypeError, match="out is an array of uint16"):
        readbench.decode(readbench.encode(floats, "bf16"), (4, 4), "bf16", "bf16", out=integers)
    out = torch.zeros_like(floats)
    assert readbench.decode(readbench.encode(floats, "bf16"), (4, 4), "bf16", "bf16", out=out) is out
    assert out.equal(floats)


def on_cores(strategy, piece, cores=(1, 2)):
    return ttnn.create_sharded_memory_config(piece, ttnn.CoreGrid(y=cores[0], x=cores[1]), strategy,
                                             use_height_and_width_as_shard_shape=True)


@pytest.mark.parametrize("layout", [TILE, ROW], ids=str)
@pytest.mark.parametrize("shape, config", [
    ((1, 1, 64, 70), lambda: on_cores(ttnn.ShardStrategy.WIDTH, (64, 64))),
    ((1, 3, 30, 64), lambda: on_cores(ttnn.ShardStrategy.HEIGHT, (64, 64))),
    ((1, 2, 50, 100), lambda: on_cores(ttnn.ShardStrategy.BLOCK, (64, 64), (2, 2))),
    ((3, 50, 70), lambda: ttnn.MemoryConfig(ttnn.BufferType.L1, ttnn.NdShardSpec(
        ttnn.Shape([2, 32, 64]), ttnn.num_cores_to_corerangeset(4, ttnn.CoreCoord(8, 8))))),
])
def test_tensors_sharded_over_cores(passes, shape, config, layout):
    assert_same(ttnn.Tensor(torch.randn(shape), ttnn.float32, None, layout, config()))
    assert len(passes) == 1


def padded_view():
    return ttnn.reshape(tensor_of((96, 64)), ttnn.Shape([20, 50]), ttnn.Shape([96, 64]))


@pytest.mark.parametrize("make", [
    lambda: tensor_of((64, 64), tile=ttnn.Tile([32, 32], transpose_tile=True)),
    padded_view,
    lambda: tensor_of((64, 64), ttnn.fp8_e4m3, ROW),
], ids=["transposed", "padded", "fp8"])
def test_what_we_cannot_read_goes_to_ttnn(passes, make):
    tensor = make()
    assert outcome(readbench.to_torch, tensor) == outcome(ttnn.to_torch, tensor)
    assert not passes


def test_a_version_that_lays_tensors_out_otherwise_goes_to_ttnn(passes, monkeypatch):
    own = ttnn.operations.core.to_torch
    monkeypatch.setattr(ttnn.operations.core, "to_torch", lambda *arguments: own(*arguments).flip(-1))
    monkeypatch.setattr(_ttnn, "_agrees_with_ttnn", _ttnn._agrees_with_ttnn.__wrapped__)
    tensor = tensor_of((64, 64))
    with pytest.warns(RuntimeWarning, match="this version of ttnn"):
        assert bits(readbench.to_torch(tensor)) == bits(own(tensor).flip(-1))


@pytest.mark.parametrize("options", [
    {"torch_rank": 3}, {"torch_rank": 9}, {"torch_rank": 1}, {"dtype": torch.int64}, {"dtype": "float32"},
    {"cq_id": 0}, {"queue_id": 0}, {"device": None}, {"mesh_composer": None}, {"mesh_composer": 3}, {"rank": 2},
], ids=str)
def test_ttnns_arguments_give_its_result_or_its_error(passes, options):
    tensor = tensor_of((1, 1, 40, 50))
    assert outcome(readbench.to_torch, tensor=tensor, **options) == outcome(ttnn.to_torch, tensor=tensor, **options)


def test_the_result_has_memory_of_its_own(passes):
    tensor = tensor_of((64, 64), layout=ROW)
    before = ttnn.to_torch(tensor)
    readbench.to_torch(tensor).zero_()
    assert len(passes) == 1 and ttnn.to_torch(tensor).equal(before)


def test_it_may_take_the_place_of_ttnns_own(monkeypatch):
    tensors = [tensor_of((4, 4)), tensor_of((512, 512)), tensor_of((512, 512), tile=ttnn.Tile([32, 32], True))]
    expected = [bits(ttnn.to_torch(tensor)) for tensor in tensors]
    monkeypatch.setattr(ttnn, "to_torch", readbench.to_torch)
    assert [bits(ttnn.to_torch(tensor)) for tensor in tensors] == expected


@pytest.mark.parametrize("transposed", [False, True])
def test_out(transposed):
    tensor = tensor_of((1, 40, 50), tile=ttnn.Tile([32, 32], transposed))
    for dtype in (torch.bfloat16, torch.float32, torch.float64):
        out = torch.zeros(40, 50, dtype=dtype)
        assert readbench.to_torch(tensor, out=out, torch_rank=2) is out
        assert bits(out) == bits(ttnn.to_torch(tensor, dtype, torch_rank=2))
    array = np.zeros((1, 40, 50), np.float32)
    assert readbench.to_torch(tensor, out=array).data_ptr() == array.ctypes.data
    assert np.array_equal(array, ttnn.to_torch(tensor, torch.float32))
    assert readbench.to_numpy(tensor, out=array) is array
    for error, words, out in [(ValueError, r"must have \(1, 40, 50\)", torch.zeros(40, 50)),
                              (TypeError, "out holds torch.uint16", np.zeros((1, 40, 50), np.uint16)),
                              (ValueError, "C-contiguous", torch.zeros(1, 50, 40).mT), (TypeError, "a list", [0])]:
        with pytest.raises(error, match=words):
            readbench.to_torch(tensor, out=out)
        assert not np.asarray(out).any()


def distributed(mesh, shape=(4, 8, 40, 72), dims=(1, 3), dtype=ttnn.bfloat16, layout=TILE, grid=(2, 4), **options):
    return tensor_of(shape, dtype, layout, mesh_mapper=ttnn.ShardTensor2dMesh(mesh, grid, dims), **options)


@pytest.mark.parametrize("dtype, layout", KINDS, ids=str)
def test_every_composer(passes, mesh, dtype, layout):
    tensor = distributed(mesh, dtype=dtype, layout=layout)
    shards = [shard_bytes(part) for part in ttnn.get_device_tensors(tensor)]
    composers = {(dim, dim): ttnn.ConcatMeshToTensor(mesh, dim) for dim in (0, 1, 2, -1)}
    for dims in itertools.permutations(range(4), 2):
        composers[dims] = ttnn.ConcatMesh2dToTensor(mesh, (2, 4), dims)
    composers[None, 3] = ttnn.ConcatMesh2dToTensor(mesh, (1, 4), (0, 3))
    composers[2, None] = ttnn.ConcatMesh2dToTensor(mesh, (2, 1), (2, 0))
    for dims, composer in composers.items():
        expected = ttnn.to_torch(tensor, mesh_composer=composer)
        assert bits(readbench.to_torch(tensor, mesh_composer=composer)) == bits(expected), dims
        assert bits(readbench.to_torch(tensor, dims=dims)) == bits(expected), dims
        joined = readbench.join(shards, tensor.shape, dtype, (2, 4), dims, expected.dtype,
                                "tile" if layout == TILE else "row")
        assert (joined.shape, hashlib.sha1(joined).hexdigest()) == bits(expected)[2:], dims
    assert len(passes) == 2 * len(composers)


def test_a_mesh_of_another_shape_over_the_devices(passes, mesh):
    tensor, composer = distributed(mesh, grid=(4, 2)), ttnn.ConcatMesh2dToTensor(mesh, (4, 2), (1, 3))
    assert_same(tensor, torch.float32, mesh_composer=composer)
    assert readbench.to_torch(tensor, dims=(1, 3)).equal(ttnn.to_torch(tensor, mesh_composer=composer))
    assert passes == [(4, 8, 40, 72)] * 2


def test_shards_on_some_of_the_devices(passes, mesh):
    tensor, composer = distributed(mesh, grid=(2, 2)), ttnn.ConcatMesh2dToTensor(mesh, (2, 2), (1, 3))
    assert_same(tensor, mesh_composer=composer)
    assert readbench.to_torch(tensor, dims=(1, 3)).equal(ttnn.to_torch(tensor, mesh_composer=composer))


@pytest.mark.parametrize("dims, grid", [((1, 3), (2, 4)), ((None, 3), (1, 4)), ((1, None), (2, 1))])
def test_dims_on_shards_that_we_cannot_read(passes, mesh, dims, grid):
    tensor = distributed(mesh, tile=ttnn.Tile([32, 32], True))
    expected = ttnn.to_torch(tensor, mesh_composer=ttnn.ConcatMesh2dToTensor(mesh, grid, (1, 3)))
    assert bits(readbench.to_torch(tensor, dims=dims)) == bits(expected) and not passes


def test_a_mesh_never_gives_one_shard(passes, mesh):
    replicated = tensor_of((40, 50), mesh_mapper=ttnn.ReplicateTensorToMesh(mesh))
    for tensor in (distributed(mesh), replicated, ttnn.to_device(replicated, mesh)):
        for read in (readbench.to_torch, readbench.to_numpy, functools.partial(readbench.to_torch, device=mesh)):
            with pytest.raises(RuntimeError, match="Supply a mesh composer"):
                read(tensor)


def test_a_wrong_composer_gives_ttnns_error(passes, mesh):
    for tensor, composer in [(distributed(mesh), ttnn.ConcatMesh2dToTensor(mesh, (2, 4), (1, 1))),
                             (distributed(mesh), ttnn.ConcatMeshToTensor(mesh, 7)),
                             (tensor_of((40, 50)), ttnn.ConcatMeshToTensor(mesh, 0))]:
        with pytest.raises(Exception) as theirs:  # noqa: B017
            ttnn.to_torch(tensor, mesh_composer=composer)
        with pytest.raises(theirs.type) as ours:
            readbench.to_torch(tensor, mesh_composer=composer)
        assert str(ours.value).partition("backtrace")[0] == str(theirs.value).partition("backtrace")[0]
    with pytest.raises(TypeError, match="only one of them"):
        readbench.to_torch(tensor, dims=0, mesh_composer=composer)


def test_the_composer_of_ttnn_distribute(passes, mesh):
    tensor = distributed(mesh)
    with ttnn.distribute(ttnn.ConcatMeshToTensor(mesh, 2)):
        assert_same(tensor)
    assert len(passes) == 1


def test_a_tensor_on_devices(passes, mesh):
    tensor = ttnn.to_device(distributed(mesh), mesh)
    assert_same(tensor, mesh_composer=ttnn.ConcatMeshToTensor(mesh, 0), cq_id=0)
    assert_same(ttnn.get_device_tensors(tensor)[5])
    assert readbench.to_torch(tensor, dims=(1, 3)).shape == (4, 8, 40, 72) and len(passes) == 3
    ttnn.deallocate(tensor)
    with pytest.raises(ValueError, match="deallocated"):
        readbench.to_torch(tensor)


def arm_names(answer):
    return [arm["name"] for arm in answer["arms"]]


def test_diagnose_on_the_host(tmp_path, capsys):
    answer = readbench.diagnose(tensor_of((1, 1, 5280, 1)), time=0.1, out=tmp_path / "runs", dtype=torch.float32)
    assert arm_names(answer) == ["baseline", "control", "use-to-torch"] and not answer["warnings"]
    assert answer["arms"][2]["cause"] == "padding" and all(arm["samples"] >= 10 for arm in answer["arms"])
    assert json.loads(json.dumps(answer)) == answer
    assert "1x1x5280x1 bfloat16 in tiles, on the host, read as 1x1x5280x1 float32" in capsys.readouterr().out
    run, measurements = answer["files"]
    with open(measurements, newline="") as file:
        times = {row["step_name"]: float(row["value"]) for row in csv.DictReader(file)
                 if row["measurement_name"] == "time(s)"}
    assert times == {arm["case"]: arm["time_s"] for arm in answer["arms"]}
    program = Path(os.environ["READBENCH_BUILD"]) / "bin" / "readbench"
    subprocess.run([program, "report", run, "-o", tmp_path / "page.html"], check=True)


def test_diagnose_says_that_a_mock_is_one(mesh, capsys):
    tensor = ttnn.to_device(distributed(mesh), mesh)
    answer = readbench.diagnose(tensor, time=0.1, mesh_composer=ttnn.ConcatMeshToTensor(mesh, 0))
    assert {"join-fused", "direct-read"} <= set(arm_names(answer)) and answer["verdict"]["read_s"] > 0
    assert answer["skipped"]["remove-padding"].startswith("ttnn refused it")  # no kernel can be built here
    text = capsys.readouterr().out
    assert "mean nothing" in text and text.count("\n") <= 24


@pytest.mark.parametrize("dtype, layout, fix", [(ttnn.bfloat8_b, TILE, "remove-padding"),
                                                (ttnn.bfloat16, ROW, "larger-pages")], ids=str)
def test_diagnose_with_ops_on_the_device(mesh, monkeypatch, dtype, layout, fix):
    """No kernel runs here, so each op is a tensor of the form that it would give."""
    ran = []

    def on_one_card(*form, **options):
        return ttnn.get_device_tensors(ttnn.to_device(tensor_of(*form), mesh, **options))[0]

    def op(name, *form):
        result = on_one_card(*form)
        monkeypatch.setattr(ttnn, name, lambda _, argument: ran.append((name, argument)) or result)

    config = on_cores(ttnn.ShardStrategy.HEIGHT, (256, 32))
    tensor = on_one_card((1, 1, 512, 32), dtype, layout, memory_config=config)
    op("to_memory_config", (1, 1, 512, 32), dtype, layout)
    op("to_layout", (1, 1, 512, 32), ttnn.bfloat16, ROW)
    op("reshape", (4, 4096), ttnn.bfloat16, ROW)
    answer = readbench.diagnose(tensor, time=0.1, torch_rank=2)
    assert not answer["skipped"] and {fix, "batch-commands"} <= set(arm_names(answer))
    assert ("reshape", [4, 4096]) in ran and ("to_memory_config", ttnn.DRAM_MEMORY_CONFIG) in ran


def test_diagnose_does_not_offer_a_fix_that_changes_the_values(monkeypatch):
    monkeypatch.setattr(readbench._arms, "to_torch", lambda tensor, **_: -ttnn.to_torch(tensor))
    answer = readbench.diagnose(tensor_of((64, 64)), time=0.01)
    assert "values differ" in answer["skipped"]["use-to-torch"] and answer["verdict"]["fix"] is None


def test_diagnose_with_dims(mesh):
    answer = readbench.diagnose(distributed(mesh), time=0.01, dims=(1, 3), threads=1)
    assert "torch.cat" in answer["arms"][0]["about"] and "dims=(1, 3)" in answer["arms"][2]["how"]


def test_diagnose_leaves_no_files_when_it_fails(mesh, tmp_path):
    with pytest.raises(RuntimeError, match="Supply a mesh composer"):
        readbench.diagnose(distributed(mesh), out=tmp_path)
    assert not list(tmp_path.iterdir())
    (tmp_path / "file").touch()
    with pytest.raises(OSError, match="cannot create the folder"):
        readbench.diagnose(tensor_of((4, 4)), out=tmp_path / "file")
    with pytest.raises(ValueError, match="time is '5s'"):
        readbench.diagnose(tensor_of((4, 4)), time="5s")
