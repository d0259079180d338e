"""Bursts that no transmitter of ours would send, at the proxy's and the receiver's sockets."""

import contextlib

import numpy as np
import pytest
from google.protobuf.message import DecodeError
from hypothesis import given, settings
from hypothesis import strategies as st

from semwire.api import bursts
from semwire.errors import InvalidInputError, TooLargeError, UnavailableError
from semwire.knowledge.replica import Version
from semwire.link.events import Frame, Header, RoundEnd
from semwire.link.profile import Profile
from semwire.serving.peer import BlockingPeer
from semwire.v1 import link_pb2 as wire

ENTRANCES = [("channel_proxy", "Carry"), ("receiver", "Receive")]


@pytest.fixture(scope="module")
def burst(stack):
    """Makes a sound burst of two symbols, for a test to spoil."""
    with stack.home.log() as log:
        header = Header("frames", 1, Profile.from_bytes(log.model("profile")).digest)
    frame = Frame(header, np.array([0, 0]), np.array([0, 1]), np.array([0.5, -1.0]))
    return lambda: next(bursts.pack_round([frame, RoundEnd(header, 1)], wire.Handling()))


def first_answer(stack, service, rpc, burst):
    with contextlib.closing(BlockingPeer(service, stack.settings)) as peer:
        return next(peer.stream(rpc, iter([burst])))


def test_a_burst_has_these_bytes():
    header = Header("m", 2, "p")
    frame = Frame(header, np.array([0, 3]), np.array([1, 258]), np.array([1.0, -2.0]))
    (burst,) = bursts.pack_round([frame, RoundEnd(header, 1)], wire.Handling())
    assert burst.SerializeToString() == bytes.fromhex(
        "0a12 0a016d 1002 1a0170 2a08" + b"identity".hex() + "1200"
        "1a1a 0a08 00000000 03000000 1204 0100 0201 1a08 0000803f 000000c0"
        "2001"
    )


@pytest.mark.parametrize(("service", "rpc"), ENTRANCES)
@pytest.mark.parametrize(
    ("part", "field", "value", "cause"),
    [
        ("frame", "symbols", np.float32([1, np.nan]).tobytes(), "NaN"),
        ("frame", "symbols", np.float32([1]).tobytes(), "truncated"),
        ("frame", "symbols", bytes(7), "truncated"),
        ("frame", "symbols", b"", "1 to 256 symbols"),
        ("frame", "noise_variance", -1, "noise variance"),
        ("header", "codebook", "morse", "morse"),
        ("header", "profile", "0123", "profile"),
        ("header", "fact_count", 0, "facts"),
        ("header", "message_id", "", "id"),
        ("header", "kb_version", "new", "version"),
    ],
)
def test_a_bad_burst_is_refused_with_its_cause(
    stack, client, burst, service, rpc, part, field, value, cause
):
    spoiled = burst()
    setattr(spoiled.header if part == "header" else spoiled.frames[0], field, value)
    with pytest.raises(InvalidInputError, match=cause):
        first_answer(stack, service, rpc, spoiled)
    assert first_answer(stack, service, rpc, burst()).HasField("more")


def test_the_receiver_waits_for_a_version_that_it_lacks_and_then_says_that_it_is_behind(
    stack, client, burst
):
    now, early = Version.parse(client.knowledge().version), burst()
    early.header.kb_version = str(now._replace(number=now.number + 1000))
    with pytest.raises(UnavailableError, match="behind the transmitter"):
        first_answer(stack, "receiver", "Receive", early)


@pytest.mark.parametrize(("service", "rpc"), ENTRANCES)
def test_a_stream_that_ends_in_mid_message_is_an_error(stack, burst, service, rpc):
    with contextlib.closing(BlockingPeer(service, stack.settings)) as peer:
        answers = peer.stream(rpc, iter([burst()]))
        assert next(answers).HasField("more")
        with pytest.raises(InvalidInputError, match="ended before"):
            next(answers)


def packed(dtype, elements, size):
    return st.lists(elements, min_size=size, max_size=size).map(
        lambda values: np.array(values, dtype).tobytes()
    )


def frames(size):
    reals = st.floats(-4, 4, width=32) | st.floats(width=32)
    return st.builds(
        wire.Frame,
        streams=packed("<i4", st.integers(-1, 12) | st.integers(-(2**31), 2**31 - 1), size),
        offsets=packed("<u2", st.integers(0, 40) | st.integers(0, 2**16 - 1), size),
        symbols=packed("<f4", reals, size),
        gains=st.just(b"") | packed("<f4", reals, size),
        noise_variance=st.floats(0, 10) | st.floats(),
        quantize_bits=st.integers(0, 9),
    )


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.integers(1, 6).flatmap(frames), max_size=3),
    st.integers(1, 3),
    st.booleans(),
    st.integers(0, 2**32 - 1),
)
def test_odd_frames_get_feedback_or_a_refusal(stack, burst, frames, facts, one_shot, round):
    odd = wire.Burst(header=burst().header, frames=frames, ends_round=round)
    odd.header.fact_count, odd.header.one_shot = facts, one_shot
    with contextlib.suppress(InvalidInputError, TooLargeError):
        assert first_answer(stack, "receiver", "Receive", odd).WhichOneof("answer")


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.data())
def test_damaged_bytes_unpack_or_are_refused(burst, data):
    payload = bytearray(burst().SerializeToString())
    for _ in range(data.draw(st.integers(1, 4))):
        payload[data.draw(st.integers(0, len(payload) - 1))] = data.draw(st.integers(0, 255))
    with contextlib.suppress(DecodeError, InvalidInputError):
        for event in bursts.unpack_burst(wire.Burst.FromString(bytes(payload))):
            assert isinstance(event, RoundEnd) or np.isfinite(event.symbols).all()
