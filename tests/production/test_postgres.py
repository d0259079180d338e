"""The log on a real PostgreSQL."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sql

from semwire.errors import FormatError, UnavailableError
from semwire.facts import Fact
from semwire.home import Home
from semwire.knowledge.compaction import prune_history, take_snapshot
from semwire.knowledge.delta import Delta
from semwire.knowledge.exchange import converge
from semwire.knowledge.history import History
from semwire.knowledge.log import Log, add_entry
from semwire.knowledge.packed import PackedDelta
from semwire.knowledge.replica import Replica

SLOW, QUICK = Fact("writer", ("slow",)), Fact("writer", ("quick",))


@pytest.fixture
def url(postgres):
    return postgres.new_database()


def test_a_follower_misses_nothing_when_a_slow_writer_is_overtaken(url):
    with closing(Log(url)) as slow, closing(Log(url)) as quick:
        follower = quick.replica()
        overtaking = threading.Thread(target=quick.append, args=[Delta.of([QUICK])])
        with slow.database.writing() as connection:
            add_entry(connection, PackedDelta.of(Delta.of([SLOW])).to_bytes())
            overtaking.start()
            overtaking.join(0.3)
            follower.apply(quick.since(follower.version))
        overtaking.join()
        follower.apply(quick.since(follower.version))
        assert list(follower.knowledge) == [SLOW, QUICK]


def test_writers_that_start_together_share_one_log_and_retries_apply_once(url):
    def write(_):
        with closing(Log(url)) as log:
            follower = Replica()
            for number in range(15):
                log.append(Delta.of([QUICK]), id=f"all try {number}")
                log.append(Delta.of([SLOW]))
                follower.apply(log.since(follower.version))
            return follower

    with ThreadPoolExecutor(4) as pool, closing(Log(url)) as log:
        for follower in list(pool.map(write, range(4))):
            follower.apply(log.since(follower.version))
            assert (follower.knowledge.count(QUICK), follower.knowledge.count(SLOW)) == (15, 60)


def test_a_home_moves_into_postgres_and_is_compacted_there(url, tmp_path):
    with Home(tmp_path).log() as local, Home(tmp_path, url).log() as shared:
        local.append(Delta.of([SLOW, QUICK]))
        shared.append(Delta(remove={SLOW}))
        shared.publish({"prior": b"\0weights"})
        assert converge(History(local), History(shared)) == (1, 1)
        take_snapshot(shared, shared.replica(), entries_kept=0)
        prune_history(shared)
        assert (list(shared.load()), shared.model("prior")) == ([QUICK], b"\0weights")
        assert shared.replica().digest == local.replica().digest


def test_a_crash_of_the_server_loses_nothing_and_needs_no_reopening(postgres, url):
    with closing(Log(url.replace("semwire@", "semwire:hush@"))) as log:
        version = log.append(Delta.of([QUICK]))
        postgres.crash()
        try:
            with pytest.raises(UnavailableError) as failure:
                log.append(Delta.of([SLOW]))
        finally:
            postgres.start()
        assert "hush" not in str(failure.value)
        assert (log.head(), list(log.load())) == (version, [QUICK])


def test_a_newer_format_is_refused(url):
    with closing(Log(url)) as log, log.database.writing() as connection:
        connection.execute(sql.text("UPDATE formats SET version = 2"))
    with pytest.raises(FormatError, match="format 2"):
        Log(url)
