"""The Mersenne Twister (Matsumoto and Nishimura 1998), seeded and read as R does it.

A state is 625 integers: the generator's 624 words, then the position of the next one to use.
Every draw changes it in place.
"""

from __future__ import annotations

import threading
from typing import Any

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.kernels import inline_kernel, kernel

_WORDS = 624
_LAG = 397
_WORD_MASK = 0xFFFFFFFF
_WORD_SCALE = 2.0**-32
#: R never returns 0: the word 0 stands for half of its rounded 1/(2³² − 1).
_SMALLEST_UNIFORM = 0.5 * 2.328306437080797e-10

# Step k of s -> 69069 s + 1 is 69069ᵏ s + (1 + 69069 + ... + 69069ᵏ⁻¹). R discards 51 steps.
_POWERS = np.cumprod(np.array([1] + [69069] * (51 + _WORDS), dtype=np.uint64))
_SEED_FACTORS, _SEED_OFFSETS = _POWERS[52:], np.cumsum(_POWERS)[51:-1]

#: Up to this many draws, a loop is quicker than handing the state to NumPy and back.
_FEW = 40
_per_thread = threading.local()


def seeded_state(seed: int) -> Ints:
    """The state after ``set.seed(seed)``."""
    words = (_SEED_FACTORS * np.uint64(seed & _WORD_MASK) + _SEED_OFFSETS) & np.uint64(_WORD_MASK)
    return np.append(words.astype(np.int64), _WORDS)


@inline_kernel
def next_uniform(state: Ints) -> float:
    """One draw of ``runif(1)``."""
    return max(next_word(state) * _WORD_SCALE, _SMALLEST_UNIFORM)


@inline_kernel
def next_word(state: Ints) -> int:
    """The 32 bits that the next uniform would be made from."""
    position = state[_WORDS]
    if position >= _WORDS:
        _twist(state)
        position = 0
    state[_WORDS] = position + 1
    word = int(state[position])
    word ^= word >> 11
    word ^= (word << 7) & 0x9D2C5680
    word ^= (word << 15) & 0xEFC60000
    return word ^ (word >> 18)


@kernel
def _twist(state: Ints) -> None:
    for i in range(_WORDS - _LAG):
        state[i] = _twisted(state[i], state[i + 1], state[i + _LAG])
    for i in range(_WORDS - _LAG, _WORDS - 1):
        state[i] = _twisted(state[i], state[i + 1], state[i + _LAG - _WORDS])
    state[_WORDS - 1] = _twisted(state[_WORDS - 1], state[0], state[_LAG - 1])


@inline_kernel
def _twisted(word: int, following: int, lagged: int) -> int:
    joined = (int(word) & 0x80000000) | (int(following) & 0x7FFFFFFF)
    return int(lagged) ^ (joined >> 1) ^ (-(joined & 1) & 0x9908B0DF)


def uniforms(state: Ints, count: int) -> Floats:
    """``count`` draws of :func:`next_uniform`. NumPy has the same generator, ready compiled."""
    if count <= _FEW and state[_WORDS] + count <= _WORDS:
        return np.array([next_uniform(state) for _ in range(count)], dtype=np.float64)
    if not hasattr(_per_thread, "generator"):
        _per_thread.generator = np.random.Generator(np.random.MT19937(0))
    generator: Any = _per_thread.generator
    generator.bit_generator.state = {
        "bit_generator": "MT19937",
        "state": {"key": state[:_WORDS].tolist(), "pos": int(state[_WORDS])},
    }
    words = generator.integers(1 << 32, size=count, dtype=np.uint32)
    reached = generator.bit_generator.state["state"]
    state[:_WORDS], state[_WORDS] = reached["key"], reached["pos"]
    draws: Floats = words * _WORD_SCALE
    if not words.all():
        draws[words == 0] = _SMALLEST_UNIFORM
    return draws
