"""The code as docs/wire-format.md specifies it, written again in plain Python, and pinned.

A change to any figure here breaks the link between two releases.
"""

import hashlib
import struct
from statistics import NormalDist

import numpy as np
import pytest

from semwire.facts import Fact, Relation
from semwire.link.codebook import IdentityCodebook
from semwire.link.events import Request
from semwire.link.profile import LearnedRows, Profile
from semwire.link.sender import Sender
from semwire.link.splitmix import draw as compiled_draw

MASK = 2**64 - 1
RELATION = Relation("flight", 3)
PROFILE = Profile({RELATION: (3.0, 7.0, 0.5)})
WEIGHTS = np.array([3.5, 7.5 * 0.5**0.5, 0.3 * (3.5 + 7.5 * 0.5**0.5 + 1 * 0.5) / 3])
SHARES = [0.01, *(0.99 * WEIGHTS / WEIGHTS.sum())]
TURN_SHARES = [0.01, *(0.99 * np.array([1, 3**0.5, 3]) / (4 + 3**0.5))]
FACTS = [Fact("flight", ("UA", "Zürich", None)), Fact("flight", ("UA", "UA", "new"))]


def draw(seed, index):
    z = (seed + (index + 1) * 0x9E3779B97F4A7C15) & MASK
    z = ((z ^ z >> 30) * 0xBF58476D1CE4E5B9) & MASK
    z = ((z ^ z >> 27) * 0x94D049BB133111EB) & MASK
    return z ^ z >> 31


def absorb(state, key):
    return draw(state ^ key, 0)


def counted(text):
    return struct.pack("<I", len(text.encode())) + text.encode()


def quantiles(count):
    return np.array([NormalDist().inv_cdf((at + 0.5) / count) for at in range(count)])


def unit_power(levels):
    return levels / np.sqrt(np.mean(levels**2))


def key_and_row(word):
    key, *noise = struct.unpack("<Q128H", hashlib.shake_128(word).digest(264))
    return key, unit_power(np.round(47 * quantiles(128)))[sorted(range(128), key=noise.__getitem__)]


def by_profile(term, _position):
    return SHARES[term]


def by_turns(term, position):
    point = (38 * position % 61 + 0.5) / 61
    return sum(TURN_SHARES[:term]) < point <= sum(TURN_SHARES[: term + 1])


def embedding_and_hash(item, words, share=by_profile, positions=range(200)):
    state = salt = absorb(key_and_row(b"M" + counted("m1"))[0], item)
    symbols = np.zeros(len(positions))
    for term, (key, row) in enumerate(map(key_and_row, words)):
        for at, i in enumerate(positions):
            sign = -1 if draw(state, 1 + i // 64) >> i % 64 & 1 else 1
            symbols[at] += share(term, i) ** 0.5 * sign * row[(salt + i) % 128]
        state = absorb(state, key)
    return symbols, state


def hash_stream(seed, length):
    return unit_power(quantiles(64))[[draw(seed, i) >> 58 for i in range(length)]]


def sent(stream, length, message_id="m1"):
    sender = Sender(message_id, FACTS, PROFILE, {"UA", "Zürich"}, {RELATION})
    return sender.answer(Request(message_id, 0, np.array([stream]), np.array([length])))[0].symbols


def test_the_generator_is_splitmix64():
    published = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert [compiled_draw(np.uint64(1234567), at) for at in range(3)] == published


def test_every_stream_follows_the_specification():
    flight, united = b"R\3" + counted("flight"), b"E" + counted("UA")
    first, first_hash = embedding_and_hash(0, [flight, united, b"E" + counted("Zürich"), b"G"])
    second, second_hash = embedding_and_hash(1, [flight, united, united, b"X"])
    turns, _ = embedding_and_hash(
        1, [flight, united, united, b"X"], by_turns, range(32767, 32567, -1)
    )
    chain = absorb(absorb(0, first_hash), second_hash)
    assert sent(0, 200) == pytest.approx(first, abs=1e-6)
    assert sent(4, 200) == pytest.approx(second, abs=1e-6)
    assert sent(5, 200) == pytest.approx(turns, abs=1e-6)
    assert sent(6, 200) == pytest.approx(hash_stream(chain, 200), abs=1e-6)
    assert sent(3, 200) == pytest.approx(hash_stream(absorb(0, chain), 200), abs=1e-6)


def test_the_vectors_are_unchanged():
    assert IdentityCodebook().rows(["UA"])[0, :6].tolist() == [-68, -17, -59, 3, 20, 63]
    assert sent(0, 3) == pytest.approx([0.38871, -0.67347, -1.04295], abs=1e-5)
    assert sent(3, 3) == pytest.approx([0.51607, 0.01978, 0.09905], abs=1e-5)
    assert sent(12, 3) == pytest.approx([-1.86079, -0.55844, -0.73057], abs=1e-5)


def test_the_message_id_salts_every_stream():
    assert all((sent(stream, 8) != sent(stream, 8, "m2")).any() for stream in range(7))


def test_a_profile_keeps_its_digest_through_storage():
    roles = {RELATION: np.ones((3, 32), np.float32)}
    learned = Profile(PROFILE.surprisal, LearnedRows(["UA"], np.ones((1, 32), np.float32), roles))
    digests = [profile.digest for profile in (Profile(), PROFILE, learned)]
    assert len(set(digests)) == 3
    assert [
        Profile.from_bytes(p.to_bytes()).digest for p in (Profile(), PROFILE, learned)
    ] == digests
