"""decode and encode, against numpy's own reshaping. The C++ tests cover the kernels."""

import gc
import os
import re
import resource
import signal
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import readbench
from readbench._arrays import Mesh, Shard, plan_for
from readbench._types import BF16

SOURCE = Path(__file__).resolve().parents[2]


def tiles_of(array, tile=(32, 32)):
    rows, columns = tile
    array = np.atleast_2d(array)
    array = np.pad(array, [(0, 0)] * (array.ndim - 2) + [(0, -array.shape[-2] % rows), (0, -array.shape[-1] % columns)])
    face_rows = min(rows, 16)
    faces = array.reshape(-1, rows // face_rows, face_rows, array.shape[-1] // columns, columns // 16, 16)
    return faces.transpose(0, 3, 1, 4, 2, 5).tobytes()


def whole_numbers(shape, most=100):
    return np.random.default_rng(1).integers(-most, most + 1, shape).astype(np.float32)


def bf16_bits(array):
    return (array.view(np.uint32) >> 16).astype(np.uint16)


@pytest.mark.parametrize("shape", [(), (50,), (32, 32), (2, 3, 40, 50), (3000, 1), (300, 1000)])
@pytest.mark.parametrize("tile", [(32, 32), (1, 32), (16, 16)])
def test_plain_floats_are_numpys_own_tiles(shape, tile):
    values = whole_numbers(shape)
    bits = np.asarray(bf16_bits(values))
    for dtype, sent in (("f32", tiles_of(values, tile)), ("bf16", tiles_of(bits, tile))):
        for to, plain in (("float32", values), ("bfloat16", bits)):
            decoded = readbench.decode(sent, shape, dtype, to, tile=tile)
            assert (decoded.dtype, decoded.shape, decoded.tobytes()) == (plain.dtype, shape, plain.tobytes())
            assert readbench.encode(plain, dtype, tile=tile).tobytes() == sent


@pytest.mark.parametrize("dtype, most, tile_bytes", [("bfloat8_b", 127, 1088), ("bfloat4_b", 7, 576)])
def test_block_floats_keep_what_fits_them(dtype, most, tile_bytes):
    values = whole_numbers((2, 40, 70), most)
    sent = readbench.encode(values, dtype)
    assert (sent.dtype, sent.shape) == (np.uint8, (2 * 2 * 3 * tile_bytes,))
    assert np.array_equal(readbench.decode(sent, values.shape, dtype), values)
    assert np.array_equal(readbench.decode(sent, values.shape, dtype, to="bf16"), bf16_bits(values))


def test_a_block_float_written_by_hand():
    sent = bytearray(1088)
    sent[16], sent[64 + 256 + 1] = 128, 0x80 | 96
    expected = np.zeros((32, 32), np.float32)
    expected[0, 17] = -3
    assert np.array_equal(readbench.decode(sent, (32, 32), "bfloat8_b"), expected)


@pytest.mark.parametrize("dtype", ["float16", "uint8", "int8", "uint16", "int16", "uint32", "int32"])
def test_other_types_are_moved(dtype):
    values = np.arange(40 * 50).astype(dtype).reshape(40, 50)
    decoded = readbench.decode(tiles_of(values), values.shape, dtype, to=dtype)
    assert decoded.dtype == dtype and np.array_equal(decoded, values)
    if values.itemsize > 1:
        assert readbench.encode(values, dtype).tobytes() == tiles_of(values)


def test_rows_shards_and_alignment():
    values = whole_numbers((4, 6))
    sent = np.pad(values.reshape(4, 2, 3).transpose(1, 0, 2), [(0, 0), (0, 0), (0, 1)]).tobytes()
    options = {"layout": "row", "shard_shape": (4, 3), "alignment": 16}
    assert np.array_equal(readbench.decode(sent, (4, 6), "f32", **options), values)
    assert readbench.encode(values, "f32", **options).tobytes() == sent


def test_an_empty_tensor():
    assert readbench.decode(b"", (0, 5), "bf16").shape == (0, 5)
    assert readbench.encode(np.zeros((3, 0), np.float32), "bfloat8_b").shape == (0,)


@pytest.mark.parametrize("name", ["F32", " fp32", "DataType.FLOAT32", "DataType::FLOAT32", "torch.float32", np.float32,
                                  np.dtype("f4")])
def test_a_type_by_any_of_its_names(name):
    assert readbench.decode(tiles_of(np.float32(7)), [], name, to=name) == 7


@pytest.mark.parametrize("name", "bf16 f16 f32 u8 i8 u16 i16 u32 i32 bfloat8_b bfloat4_b bf8_b bfp4 half".split())
def test_the_names_of_the_programs_dtype_flag(name):
    assert readbench.decode(b"", [0], name, to="f32" if name.startswith("bf") else name).shape == (0,)


def test_any_buffer_at_any_address(tmp_path):
    values = whole_numbers((40, 50))
    sent = tiles_of(bf16_bits(values))
    (tmp_path / "tiles").write_bytes(sent)
    for buffer in (memoryview(b"x" + sent)[1:], np.frombuffer(sent, np.uint32).reshape(4, -1),
                   np.memmap(tmp_path / "tiles", mode="r")):
        assert np.array_equal(readbench.decode(buffer, np.array([40, 50]), "bf16"), values)


def test_out_is_filled_and_returned():
    values = whole_numbers((40, 50))
    out = np.empty_like(values)
    assert readbench.decode(tiles_of(values), (40, 50), "f32", out=out) is out
    assert np.array_equal(out, values)


TILE = bytes(2048)
SQUARE = np.zeros((32, 32), np.float32)


@pytest.mark.parametrize("error, words, change", [
    (ValueError, "too short: it has 2047 bytes.* takes 2048", {"buffer": TILE[1:]}),
    (ValueError, "too long", {"dtype": "bfloat8_b"}),
    (ValueError, "too short", {"shape": (2**20, 2**20)}),
    (TypeError, "buffer is a list", {"buffer": [0] * 2048}),
    (ValueError, "ascontiguousarray", {"buffer": np.zeros(4096, np.uint8)[::2]}),
    (ValueError, "dtype is 'bf17', and must be one of float32, bfloat16", {"dtype": "bf17"}),
    (ValueError, "dtype is 'float64'", {"dtype": "float64"}),
    (ValueError, "must be 'float32' or 'bfloat16'", {"to": "bfloat8_b"}),
    (ValueError, "pass to='uint16'", {"dtype": "u16"}),
    (TypeError, "shape is '32x32'", {"shape": "32x32"}),
    (TypeError, "whole numbers", {"shape": (32.0, 32)}),
    (ValueError, "negative", {"shape": (-1, 32)}),
    (ValueError, "over 2.56", {"shape": (2**40, 2**40)}),
    (ValueError, "'tile' or 'row'", {"layout": "tiles"}),
    (ValueError, "only in tiles", {"layout": "row", "dtype": "bfloat4_b"}),
    (ValueError, "a tile must have", {"tile": (3, 32)}),
    (ValueError, "must be 2 numbers", {"tile": (32,)}),
    (ValueError, "split a tile", {"shard_shape": (40, 32)}),
    (ValueError, "power of two", {"alignment": 48}),
    (TypeError, "out is an array of float64", {"out": np.zeros((32, 32))}),
    (TypeError, "out is an array of >f4", {"out": SQUARE.astype(">f4")}),
    (TypeError, "out is a bytearray", {"out": bytearray(4096)}),
    (ValueError, "out has the shape", {"out": SQUARE[1:]}),
    (ValueError, "C-contiguous", {"out": SQUARE.T}),
    (ValueError, "writable", {"out": np.frombuffer(bytes(4096), np.float32).reshape(32, 32)}),
    (ValueError, "threads is 0", {"threads": 0}),
    (ValueError, "threads is 'all'", {"threads": "all"}),
    (ValueError, "overlaps", {"buffer": SQUARE[16:], "out": SQUARE}),
])
def test_decode_says_what_is_wrong(error, words, change):
    with pytest.raises(error, match=words):
        readbench.decode(**{"buffer": TILE, "shape": (32, 32), "dtype": "bf16", **change})


@pytest.mark.parametrize("error, words, array, dtype", [
    (TypeError, r"holds float64.*astype\('float32'\)", np.zeros((2, 2)), "bf16"),
    (TypeError, "holds >f4", SQUARE.astype(">f4"), "bf16"),
    (TypeError, "holds float32", SQUARE, "u32"),
    (TypeError, "array is a list", [[1.0]], "bf16"),
    (ValueError, "ascontiguousarray", SQUARE.T, "bf16"),
    (ValueError, "not encoded", SQUARE.view(np.uint8), "u8"),
])
def test_encode_says_what_is_wrong(error, words, array, dtype):
    with pytest.raises(error, match=words):
        readbench.encode(array, dtype)


def test_the_module_itself_checks_sizes():
    plan = plan_for(Shard((32, 32), BF16, "tile"), BF16, Mesh())
    with pytest.raises(ValueError, match="has 2047 bytes, and needs 2048"):
        plan.join(np.empty(2047, np.uint8), [np.zeros(2048, np.uint8)], 1)


LARGE = (1024, 2048)


def large(value):
    return readbench.encode(np.full(LARGE, value, np.float32), "bfloat8_b")


def test_memory_is_reused_only_after_its_last_view_has_gone():
    ones, twos = large(1), large(2)
    readbench.trim()
    first = readbench.decode(ones, LARGE, "bfloat8_b")
    address, view = first.ctypes.data, memoryview(first[5:].T)
    del first
    gc.collect()
    second = readbench.decode(twos, LARGE, "bfloat8_b")
    assert second.ctypes.data != address and (np.asarray(view) == 1).all()
    del view
    assert readbench.decode(twos, LARGE, "bfloat8_b").ctypes.data == address


def test_a_repeated_call_takes_no_new_memory():
    sent = large(1)
    readbench.decode(sent, LARGE, "bfloat8_b")
    tracemalloc.start()
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    for _ in range(100):
        readbench.decode(sent, LARGE, "bfloat8_b")
    faults = resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert faults < 100 and peak < sent.size / 10


def test_threads_get_their_own_results():
    def work(value):
        sent = large(value)
        return all((readbench.decode(sent, LARGE, "bfloat8_b") == value).all() for _ in range(5))

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(work, range(1, 5)))


def test_another_thread_runs_during_a_call():
    sent, wanted, ran = large(1), threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(wanted.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so that only a call that releases the GIL lets the other thread in
    try:
        other.start()
        wanted.set()
        during = any(readbench.decode(sent, LARGE, "bfloat8_b").size and ran for _ in range(2000))
    finally:
        sys.setswitchinterval(interval)
    other.join()
    assert during


def test_a_daemon_thread_may_be_inside_a_call_at_exit():
    script = """if True:
        import threading, readbench
        sent, working = bytes(2048 * 2048), threading.Semaphore(0)
        def work():
            while True:
                readbench.decode(sent, (1024, 2048), "bf16")
                working.release()
        for _ in range(2):
            threading.Thread(target=work, daemon=True).start()
        kept = readbench.decode(sent, (1024, 2048), "bf16")
        for _ in range(4):
            working.acquire()
    """
    for _ in range(5):
        ended = subprocess.run([sys.executable, "-B", "-c", script], capture_output=True, text=True, timeout=60)
        assert (ended.returncode, ended.stderr) == (0, "")


def test_a_forked_child_can_use_threads():
    sent = large(3)
    readbench.decode(sent, LARGE, "bfloat8_b", threads=2)
    child = os.fork()
    if child == 0:
        signal.alarm(30)
        os._exit(0 if (readbench.decode(sent, LARGE, "bfloat8_b", threads=2) == 3).all() else 1)
    assert os.waitpid(child, 0)[1] == 0


def test_kept_results_take_little_more_than_their_size():
    def resident_bytes():
        return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()

    shape = (1, 151936)
    sent = readbench.encode(np.ones(shape, np.float32), "bf16", tile=(1, 32))
    readbench.trim()
    before = resident_bytes()
    kept = [readbench.decode(sent, shape, "bf16", tile=(1, 32)) for _ in range(100)]
    assert resident_bytes() - before < 1.3 * sum(array.nbytes for array in kept)


@pytest.mark.parametrize("function", [readbench.to_numpy, readbench.to_torch, readbench.diagnose])
def test_only_ttnns_tensors_are_taken(function):
    with pytest.raises(TypeError, match="numpy.ndarray, and must be a ttnn.Tensor"):
        function(SQUARE)


def test_importing_needs_neither_torch_nor_ttnn():
    subprocess.run([sys.executable, "-B", "-c", "import sys; sys.modules.update(torch=None, ttnn=None); "
                    "import numpy, readbench; readbench.encode(numpy.ones(3, 'f4'), 'bf16')"], check=True)


def test_the_package_has_the_projects_version():
    version = re.search(r"project\(readbench VERSION (\S+)", (SOURCE / "CMakeLists.txt").read_text())[1]
    assert readbench.__version__ == version
    assert f'\nversion = "{version}"\n' in (SOURCE / "pyproject.toml").read_text()
