"""join, against numpy's concatenate. test_real_ttnn_package.py holds it to ttnn's composers."""

import numpy as np
import pytest

import readbench


def joined_by_numpy(parts, mesh, dims):
    def along(dim, arrays):
        return arrays[0] if dim is None else np.concatenate(arrays, dim)

    return along(dims[0], [along(dims[1], parts[row * mesh[1]:][:mesh[1]]) for row in range(mesh[0])])


@pytest.mark.parametrize("seed", range(60))
def test_random_meshes(seed):
    random = np.random.default_rng(seed)
    shape = [*random.integers(1, 4, random.integers(0, 3)), *random.integers(1, 70, random.integers(1, 3))]
    mesh = random.integers(1, 4, 2)
    dims = [random.choice([None, *range(-len(shape), len(shape))]) for _ in mesh]
    dtype = random.choice(["float32", "bfloat16", "bfloat8_b", "bfloat4_b", "int16", "int32"])
    to = dtype if dtype.startswith("int") else "float32"
    options = {"tile": (int(random.choice([1, 16, 32])), 32)}
    if not dtype.endswith("_b"):
        options["layout"] = random.choice(["tile", "row"])
    parts = [random.integers(-7, 8, shape).astype(to) for _ in range(mesh.prod())]
    shards = [readbench.encode(part, dtype, **options) for part in parts]
    joined = readbench.join(shards, shape, dtype, mesh, dims, to, **options)
    assert joined.dtype == to and np.array_equal(joined, joined_by_numpy(parts, mesh, dims))


@pytest.mark.parametrize("threads", [None, 1, 2, 10**30])
def test_video_into_the_callers_array(threads):
    parts = [np.random.default_rng(index).integers(0, 256, (3, 8, 180, 160), np.uint8) for index in range(8)]
    out = np.empty((3, 8, 360, 640), np.uint8)
    assert readbench.join(parts, parts[0].shape, "u8", (2, 4), (2, 3), "u8", "row", out, threads) is out
    assert np.array_equal(out, joined_by_numpy(parts, (2, 4), (2, 3)))


@pytest.mark.parametrize("mesh, dims", [(3, 0), ((3,), (-1,)), ([3, 1], [0, None])])
def test_a_mesh_of_one_axis(mesh, dims):
    shards = (np.full(2, index, np.float32) for index in range(3))
    assert readbench.join(shards, [2], "f32", mesh, dims, layout="row").tolist() == [0, 0, 1, 1, 2, 2]


def test_empty_shards():
    assert readbench.join([b""] * 4, (0, 5), "bf16", (2, 2), (0, 1)).shape == (0, 10)


TILE = bytes(2048)


@pytest.mark.parametrize("error, words, change", [
    (ValueError, r"there are 3 shards, and the mesh \(2, 2\) has 4 devices", {"shards": [TILE] * 3}),
    (ValueError, "there are 0 shards", {"shards": [], "mesh": (0, 2)}),
    (ValueError, "shard 3 is too short: it has 2047 bytes", {"shards": [TILE, TILE, TILE, TILE[1:]]}),
    (ValueError, "shard 3 is too long", {"shards": [TILE, TILE, TILE, TILE * 2], "dims": (None, 1)}),
    (TypeError, "shard 1 is a NoneType", {"shards": [TILE, None, TILE, TILE]}),
    (TypeError, "must be a list", {"shards": TILE * 4}),
    (TypeError, "mesh is '2x2'", {"mesh": "2x2"}),
    (ValueError, "an entry for each", {"dims": 1}),
    (ValueError, "one or two axes", {"mesh": (1, 2, 2), "dims": (None, 0, 1)}),
    (TypeError, "dims is '0,1'", {"dims": "0,1"}),
    (ValueError, "dimension 2, and a shard has only 2", {"dims": (0, 2)}),
    (ValueError, "dimension -3", {"dims": (-3, 1)}),
    (ValueError, r"must have \(32, 128\)", {"dims": (1, 1)}),
])
def test_what_is_wrong_is_said_and_nothing_is_written(error, words, change):
    out = np.ones((64, 64), np.float32)
    with pytest.raises(error, match=words):
        readbench.join(**{"shards": [TILE] * 4, "shape": (32, 32), "dtype": "bf16", "mesh": (2, 2), "dims": (0, 1),
                          "out": out, **change})
    assert (out == 1).all()
