import os
import subprocess
import sys
from typing import NamedTuple

import numba
import pytest

from relift import jit

pytestmark = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")


class Box(NamedTuple):
    content: int


def double(number):
    return 2 * number


def unpack(box):
    return box.content


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def call(function, argument):
    """The answer of a new kernel, and whether it had to be compiled."""
    kernel = jit.kernel(function)
    return kernel(argument), bool(kernel._cache_misses)


def flip_a_bit_of_machine_code(data):
    at = len(data) // 8
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :] if data else b"x"


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:10],
        lambda data: data[:-1],
        lambda data: bytes(len(data)),
        lambda data: b"\xff" + data[::-1],
        flip_a_bit_of_machine_code,
    ],
)
def test_a_damaged_file_is_compiled_again_once(damage, cache):
    assert call(double, 4) == (8, True)
    for path in filter(os.path.isfile, cache.rglob("*")):
        path.write_bytes(damage(path.read_bytes()))
    assert [call(double, 4), call(double, 4)] == [(8, True), (8, False)]


def test_each_signature_has_its_own_code(cache):
    assert [call(double, 4), call(double, 0.25)] == [(8, True), (0.5, True)]
    assert [call(double, 4), call(double, 0.25)] == [(8, False), (0.5, False)]
    first, second = cache.rglob("*.kernel")
    first.write_bytes(second.read_bytes())
    assert [call(double, 4)[0], call(double, 0.25)[0]] == [8, 0.5]


def test_another_class_of_the_same_name_is_not_confused(cache):
    other = NamedTuple("Box", [("content", int)])  # noqa: UP014
    assert [call(unpack, Box(7)), call(unpack, other(8))] == [(7, True), (8, True)]


def test_a_cache_that_cannot_be_written_is_done_without(cache):
    cache.write_text("not a folder")
    assert [call(double, 4), call(double, 4)] == [(8, True), (8, True)]


CALLEE = """
from relift.jit import kernel

@kernel
def answer():
    return {}
"""

CALLER = """
import logging, pathlib, relift, relift.jit
relift.__path__.append(".")
relift.jit._PACKAGE = pathlib.Path()
from relift.callee import answer
from relift.jit import kernel

@kernel
def ask():
    return answer()

logging.basicConfig(level=logging.INFO)
print(ask())
"""


def test_an_edit_to_a_called_kernel_is_seen_whatever_locator_numba_is_given(tmp_path):
    def run(answer):
        (tmp_path / "callee.py").write_text(CALLEE.format(answer))
        env = {"NUMBA_CACHE_DIR": "cache", "NUMBA_CACHE_LOCATOR_CLASSES": "InTreeCacheLocator"}
        command = [sys.executable, "-B", "caller.py"]
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | env, capture_output=True)
        return int(done.stdout), b"Compiling" in done.stderr

    (tmp_path / "caller.py").write_text(CALLER)
    assert [run(1), run(1), run(2)] == [(1, True), (1, False), (2, True)]
