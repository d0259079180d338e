import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from semwire.errors import ConflictError, FormatError, InvalidInputError, NotFoundError
from semwire.facts import Fact, Relation
from semwire.home import Home
from semwire.knowledge import model_file
from semwire.knowledge.compaction import take_snapshot, versions_since_snapshot
from semwire.knowledge.delta import Delta
from semwire.knowledge.replica import Replica

OUT = Fact("flight", ("EWR", "IAH"))
BACK = Fact("flight", ("IAH", "EWR"))
ROLES = {Relation("flight", 2): ("origin", "destination")}


@pytest.fixture
def log(tmp_path):
    with Home(tmp_path / "home").log() as log:
        yield log


def test_a_moved_home_holds_all_that_was_written(tmp_path):
    with Home(tmp_path / "what? 100%").log() as log:
        log.append(Delta.of([OUT, OUT, BACK], ["LGA"], ROLES, {"Newark": "EWR"}))
        log.append(Delta(remove={BACK, Fact("never", ("seen",))}))
        log.publish({"prior": b"weights"})
    with Home(shutil.move(tmp_path / "what? 100%", tmp_path / "moved")).log(create=False) as log:
        knowledge = log.load()
        assert (log.model("prior"), log.model("groups")) == (b"weights", None)
    assert (list(knowledge), len(knowledge), knowledge.count(OUT)) == ([OUT], 1, 2)
    assert set(knowledge.entities) == {"EWR", "IAH", "LGA"}
    assert (knowledge.roles, knowledge.aliases) == (ROLES, {"Newark": "EWR"})


def test_reading_a_mistyped_home_creates_nothing(tmp_path):
    with pytest.raises(NotFoundError, match="semwire fit"), Home(tmp_path / "x").log(create=False):
        pass
    assert not any(tmp_path.iterdir())


def test_a_retry_applies_once_and_an_id_cannot_be_reused(log):
    version = log.append(Delta.of([OUT, BACK]), id="batch")
    assert log.append(Delta.of([BACK, OUT]), id="batch") == version == log.head()
    with pytest.raises(ConflictError, match="'batch'"):
        log.append(Delta.of([OUT]), id="batch")
    assert log.load().count(OUT) == 1


def test_a_gap_is_not_knowledge():
    with pytest.raises(InvalidInputError, match=r"flight\(EWR, \?\)"):
        Delta.of([Fact("flight", ("EWR", None))])


def test_the_digest_tells_every_difference_of_content(tmp_path):
    variants = [
        Delta.of([OUT]),
        Delta.of([BACK]),
        Delta.of([OUT, OUT]),
        Delta.of([OUT], names=["LGA"]),
        Delta.of([OUT], roles=ROLES),
        Delta.of([OUT], aliases={"Newark": "EWR"}),
        Delta.of([Fact("route", OUT.entities)]),
    ]
    digests = set()
    for at, delta in enumerate(variants):
        with Home(tmp_path / str(at)).log() as log:
            log.append(delta)
            digests.add(log.replica().digest)
    assert len(digests) == len(variants)


def test_a_replica_gets_only_what_it_lacks(log):
    log.append(Delta.of([OUT]))
    log.publish({"prior": b"old", "profile": b"shares"})
    replica = log.replica()
    heard = []
    replica.knowledge.watchers.append(lambda rows, growth: heard.append([*rows, *growth]))
    log.append(Delta.of([BACK, BACK]))
    log.publish({"prior": b"new"})

    update = log.since(replica.version)
    replica.apply(update)
    assert (update.reset, len(update.changes), update.models) == (False, 1, {"prior": b"new"})
    assert (heard, replica.models) == ([[1, 2]], {"prior": b"new", "profile": b"shares"})


def test_a_replica_far_behind_starts_from_the_snapshot(log):
    log.publish({"prior": b"weights"})
    far = log.replica()
    for n in range(5):
        near = log.replica()
        log.append(Delta.of([Fact("count", (str(n),))], roles=ROLES))
    digest = log.replica().digest
    take_snapshot(log, log.replica(), entries_kept=2)

    assert versions_since_snapshot(log) == 0
    for replica, reset in ((near, False), (far, True)):
        update = log.since(replica.version)
        replica.apply(update)
        assert (update.reset, len(update.changes)) == (reset, 1)
        assert (replica.digest, replica.models) == (digest, {"prior": b"weights"})


@pytest.mark.parametrize("later_writes", [0, 1, 2])
def test_a_replica_notices_a_restored_log_whatever_its_length(tmp_path, later_writes):
    with Home(tmp_path / "home").log() as log:
        log.append(Delta.of([OUT]))
    shutil.copytree(tmp_path / "home", tmp_path / "backup")
    with Home(tmp_path / "home").log() as log:
        log.append(Delta.of([BACK]))
        replica = log.replica()
    with Home(tmp_path / "backup").log() as restored:
        for _ in range(later_writes):
            restored.append(Delta.of([OUT]))
        replica.apply(restored.since(replica.version))
        assert (list(replica.knowledge), replica.digest) == ([OUT], restored.replica().digest)


def test_writers_that_race_to_create_a_home_lose_nothing(tmp_path):
    def write(_):
        with Home(tmp_path).log() as log:
            return [log.append(Delta.of([OUT])).number for _ in range(10)]

    with ThreadPoolExecutor(4) as pool:
        numbers = [number for numbers in pool.map(write, range(4)) for number in numbers]
    assert sorted(numbers) == list(range(1, 41))


def execute(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda path: execute(path, "UPDATE formats SET version = 2"), "format 2.*upgrade"),
        (lambda path: execute(path, "DROP TABLE log_models"), "log_models is missing"),
        (lambda path: path.write_bytes(b"not a database, " * 999), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-5000]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b"EWR", b"JFK")), "checksum"),
    ],
    ids=["newer", "table lost", "overwritten", "truncated", "bytes changed"],
)
def test_a_newer_or_damaged_database_is_refused_and_left_untouched(tmp_path, spoil, complaint):
    with Home(tmp_path).log() as log:
        log.append(Delta.of([OUT]))
    spoil(path := tmp_path / "knowledge.sqlite")
    before = path.read_bytes()
    with pytest.raises(FormatError, match=complaint), Home(tmp_path).log() as log:
        log.load()
    assert path.read_bytes() == before


def test_a_damaged_update_leaves_the_replica_as_it_was(log):
    log.append(Delta.of([OUT]))
    update, replica = log.since(None), Replica()
    with pytest.raises(FormatError):
        replica.apply(update._replace(changes=[*update.changes, b"junk"]))
    assert (replica.version, len(replica.knowledge)) == (None, 0)


def test_a_model_keeps_a_transposed_array_as_it_reads():
    weights = np.arange(6.0).reshape(2, 3).T
    arrays, _ = model_file.unpack("prior", model_file.pack("prior", {"weights": weights}, {}))
    assert np.array_equal(arrays["weights"], weights)


def test_a_newer_damaged_or_mistaken_model_is_refused(monkeypatch):
    blob = model_file.pack("prior", {"weights": np.ones(3)}, {})
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT", 2)
        newer = model_file.pack("prior", {}, {})
    with pytest.raises(FormatError, match=r"format 2.*upgrade"):
        model_file.unpack("prior", newer)
    with pytest.raises(FormatError, match="expected a groups"):
        model_file.unpack("groups", blob)
    for at in range(len(blob)):
        with pytest.raises(FormatError, match="damaged"):
            model_file.unpack("prior", blob[:at] + bytes([blob[at] ^ 1]) + blob[at + 1 :])
