"""What the real ttnn prints, pasted into readbench, against the pages that it places. Run by scripts/ttnn.sh."""

import os
import random
import subprocess
import sys

import pytest

ttnn = pytest.importorskip("ttnn")
torch = pytest.importorskip("torch")
pytestmark = pytest.mark.skipif("TT_METAL_MOCK_CLUSTER_DESC_PATH" not in os.environ, reason="no mock cluster")

TILE, ROWS = ttnn.TILE_LAYOUT, ttnn.ROW_MAJOR_LAYOUT
L1, DRAM = ttnn.BufferType.L1, ttnn.BufferType.DRAM
KINDS = ttnn.TensorMemoryLayout


@pytest.fixture(scope="class")
def mesh(request):
    opened = ttnn.open_mesh_device(ttnn.MeshShape(*getattr(request, "param", (1, 1))))
    yield opened
    ttnn.close_mesh_device(opened)


def cores(*ranges):
    return ttnn.CoreRangeSet([ttnn.CoreRange(ttnn.CoreCoord(*r[:2]), ttnn.CoreCoord(*r[2:])) for r in ranges])


def sharded(kind, grid, shard, way=ttnn.ShardOrientation.ROW_MAJOR, memory=L1):
    return ttnn.MemoryConfig(kind, memory, ttnn.ShardSpec(grid, shard, way))


def nd_sharded(grid, shard):
    return ttnn.MemoryConfig(L1, ttnn.NdShardSpec(ttnn.Shape(shard), grid))


def put(mesh, shape, config=ttnn.DRAM_MEMORY_CONFIG, dtype=ttnn.bfloat16, layout=TILE, **options):
    host = ttnn.from_torch(torch.zeros(shape), dtype=dtype, layout=layout, **options)
    return ttnn.to_device(host, mesh, memory_config=config)


def printed(*things):
    return " ".join(map(str, things)) + "\n"


def described(readbench, text):
    (workload,) = readbench.json("describe", "--tensor", "-", input=text)["workloads"]
    return workload


def bytes_in_pages(tensor):
    return tensor.buffer_num_pages() * tensor.buffer_aligned_page_size()


def room_in_l1(mesh, tensor):
    """The cores that hold a page of the tensor, and the bytes that each has for it."""
    address = tensor.buffer_address()
    pages = [page for page in ttnn._ttnn.reports.get_buffer_pages(mesh) if page.address == address]
    (buffer,) = [one for one in ttnn._ttnn.reports.get_buffers(mesh) if (one.address, one.buffer_type) == (address, L1)]
    room = buffer.max_size_per_bank // tensor.buffer_page_size() * tensor.buffer_aligned_page_size()
    return len({(page.core_x, page.core_y) for page in pages}), room


class TestOneDevice:
    @pytest.mark.parametrize("config", [ttnn.DRAM_MEMORY_CONFIG, ttnn.L1_MEMORY_CONFIG], ids=["dram", "l1"])
    @pytest.mark.parametrize("shape, dtype, layout", [
        ((1, 1, 1, 1000), "bfloat16", TILE), ((2, 3, 33, 65), "bfloat8_b", TILE), ((40, 70), "bfloat4_b", TILE),
        ((), "float32", TILE), ((2, 1, 3, 5, 7), "int32", TILE), ((4096, 3), "bfloat16", ROWS),
        ((32, 1), "uint32", ROWS), ((3, 9, 50), "uint8", ROWS), ((1001,), "uint16", ROWS),
    ])
    def test_interleaved(self, readbench, mesh, config, shape, dtype, layout):
        tensor = put(mesh, shape, config, getattr(ttnn, dtype), layout)
        workload = described(readbench, printed(tensor, tensor.memory_config()))
        assert (workload["page_bytes"], workload["moved_bytes"]) == (tensor.buffer_page_size(), bytes_in_pages(tensor))
        assert (workload["devices"], workload["commands"]) == (1, 1)

    def test_attributes_say_it_all(self, readbench, mesh):
        t = put(mesh, (16, 7168), dtype=ttnn.bfloat8_b, tile=ttnn.Tile([16, 32]))
        workload = described(readbench, printed(t.shape, t.dtype, t.layout, t.tile, t.memory_config(), mesh.arch()))
        assert (workload["moved_bytes"], workload["assumed"]) == (bytes_in_pages(t), [])

    @pytest.mark.parametrize("shape, layout, config", [
        ((1, 1, 4, 168960), ROWS, sharded(KINDS.WIDTH_SHARDED, cores((0, 0, 7, 6), (0, 7, 6, 7)), [4, 2688])),
        ((1, 1, 337920, 1), TILE, sharded(KINDS.HEIGHT_SHARDED, cores((0, 0, 7, 7)), [5280, 32])),
        ((1, 1, 4096, 2), ROWS, sharded(KINDS.HEIGHT_SHARDED, cores((0, 0, 7, 7)), [64, 2])),
        ((1, 1, 64, 1000), TILE, sharded(KINDS.WIDTH_SHARDED, cores((1, 2, 7, 2)), [64, 160])),
        ((1, 1, 32, 1000), TILE, sharded(KINDS.WIDTH_SHARDED, cores((0, 0, 7, 7)), [32, 32])),
        ((1, 1, 1000, 200), TILE,
         sharded(KINDS.BLOCK_SHARDED, cores((0, 0, 7, 3)), [128, 64], ttnn.ShardOrientation.COL_MAJOR)),
        ((1, 1, 256, 64), TILE, nd_sharded(cores((0, 0, 2, 1)), [1, 1, 64, 64])),
        ((3, 5, 70, 100), TILE, nd_sharded(cores((0, 0, 2, 1)), [2, 2, 64, 64])),
        ((3, 5, 70, 100), ROWS, nd_sharded(cores((0, 0, 4, 0)), [2, 30, 44])),
    ], ids=range(9))
    def test_sharded(self, readbench, mesh, shape, layout, config):
        tensor = put(mesh, shape, config, layout=layout)
        workload = described(readbench, printed(tensor, tensor.memory_config()))
        busy, room = room_in_l1(mesh, tensor)
        assert (workload["page_bytes"], workload["commands"]) == (tensor.buffer_page_size(), busy)
        assert workload["moved_bytes"] == busy * room

    def test_random_shards_in_n_dimensions(self, readbench, mesh):
        generator = random.Random(1)
        counted = 0
        for _ in range(40):
            layout, unit = generator.choice([(TILE, 32), (ROWS, 8)])
            shape = [generator.randint(1, 4) for _ in range(generator.randint(0, 3))]
            shard = [generator.randint(1, 3) for _ in range(generator.randint(0, len(shape)))]
            shape += [generator.randint(1, 4 * unit) for _ in range(2)]
            shard += [unit * generator.randint(1, 2) for _ in range(2)]
            grid = cores((0, 0, generator.randint(1, 5), generator.randint(1, 3)))
            tensor = put(mesh, shape, nd_sharded(grid, shard), layout=layout)
            if tensor.memory_config().shard_spec is None:
                workload = described(readbench, printed(tensor, tensor.memory_config()))
                busy, room = room_in_l1(mesh, tensor)
                assert (workload["commands"], workload["moved_bytes"]) == (busy, busy * room), (shape, shard, grid)
                counted += 1
            tensor.deallocate()
        assert counted > 15

    def test_a_print_gets_an_answer(self, readbench, mesh):
        config = sharded(KINDS.WIDTH_SHARDED, cores((0, 0, 7, 1)), [32, 128])
        for tensor in (put(mesh, (1, 1, 1, 1000)), put(mesh, (1, 1, 4, 2048), config)):
            answer = readbench.json("diagnose", "--tensor", printed(tensor, tensor.memory_config()), "--time", "0.1")
            assert answer["workload"]["moved_bytes"] == bytes_in_pages(tensor)


@pytest.mark.parametrize("mesh", [(1, 8), (2, 4)], indirect=True, ids=["1x8", "2x4"])
class TestMesh:
    def test_a_print_counts_every_device(self, readbench, mesh):
        tensor = put(mesh, (1, 1, 32, 8 * 1000), mesh_mapper=ttnn.ShardTensorToMesh(mesh, 3))
        sides = "x".join(map(str, mesh.shape))
        workload = described(readbench, printed(tensor, tensor.memory_config()))
        assert (workload["devices"], workload["commands"]) == (8, 8) and f"--mesh {sides}" in workload["flags"]
        assert (workload["useful_bytes"], workload["moved_bytes"]) == (2 * 32 * 8000, 8 * bytes_in_pages(tensor))
        assert any("--mesh-dims" in phrase for phrase in workload["assumed"])
        assert described(readbench, printed(tensor.cpu()))["moved_bytes"] == workload["moved_bytes"]
        part = ttnn.get_device_tensors(tensor)[6]
        assert described(readbench, printed(part, part.tensor_topology()))["devices"] == 1
        answer = readbench.json("diagnose", "--tensor", printed(tensor, tensor.memory_config()), "--time", "0.1")
        assert answer["workload"]["moved_bytes"] == workload["moved_bytes"]

    def test_the_topology_gives_the_join(self, readbench, mesh):
        shape = (8, 1, 16, 64)
        mappers = [ttnn.ShardTensorToMesh(mesh, 0), ttnn.ShardTensorToMesh(mesh, -1), ttnn.ReplicateTensorToMesh(mesh)]
        mappers += [ttnn.ShardTensor2dMesh(mesh, tuple(mesh.shape), dims) for dims in [(3, 2), (None, 0), (-2, None)]]
        for mapper in mappers:
            t = put(mesh, shape, mesh_mapper=mapper)
            for text in (printed(t, t.tensor_topology()), printed(t.tensor_topology(), t.shape, t.dtype, t.layout)):
                answer = readbench("describe", "--tensor", text).stdout
                assert "Joined, its shape is 8x1x16x64." in answer and "(--mesh" not in answer


def test_a_script_piped_whole(readbench):
    """With ttnn's own log lines, and a logger's colours and prefix."""
    script = """if True:
        import sys, torch, ttnn
        from loguru import logger
        logger.remove()
        logger.add(sys.stdout, colorize=True)
        mesh = ttnn.open_mesh_device(ttnn.MeshShape(1, 2))
        t = ttnn.to_device(ttnn.from_torch(torch.zeros(5, 70), dtype=ttnn.bfloat16, layout=ttnn.TILE_LAYOUT), mesh)
        logger.info(f"before ttnn.to_torch(out, dtype=torch.float32): {t} {t.memory_config()}")
        ttnn.close_mesh_device(mesh)
    """
    done = subprocess.run([sys.executable, "-c", script], cwd=readbench.folder, check=True, text=True,
                          env={**os.environ, "TT_LOGGER_LEVEL": "info", "LOGURU_LEVEL": "DEBUG"},
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    workload = described(readbench, done.stdout)
    assert (workload["devices"], workload["moved_bytes"]) == (2, 2 * 3 * 2048)
