import csv
import io
import json
from pathlib import Path

import pytest

from semwire.client.transfer import Transfer
from semwire.files import read_facts

HEADER = ["carrier", "flight", "origin", "dest", "tailnum"]
AS_FLIGHTS = ("table.csv", "--relation", "flight")


def save(rows):
    with Path("table.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


@pytest.fixture
def table_of(semwire):
    """The rows of `semwire received --csv` for one transfer."""

    def fetch(name, *options):
        printed = semwire("received", "--csv", "--message", name, *options).stdout
        return list(csv.reader(io.StringIO(printed)))

    return fetch


def test_a_table_comes_back_in_order_through_noise(semwire, table_of, flights):
    rows = [HEADER, *(list(fact.entities) for fact in flights[:10] + flights[:1])]
    save(rows)
    semwire("channel", "--snr", "5", "--loss", "0.1", "--seed", "1")
    report = json.loads(semwire("send", *AS_FLIGHTS, "--message-size", "4", "--json").stdout)
    assert (report["status"], report["sent"]) == ("verified", 11)
    assert table_of(report["id"]) == rows

    again = json.loads(semwire("send", *AS_FLIGHTS, "--message-size", "4", "--json").stdout)
    assert (again["already_delivered"], again["channel_uses"]) == (11, 0)
    assert table_of(report["id"]) == rows


def test_an_interrupted_transfer_sends_only_the_rest(semwire, client, table_of, flights):
    def interrupt(facts):
        if facts == 8:
            raise KeyboardInterrupt

    transfer = Transfer(client, flights[30:40], message_size=4)
    with pytest.raises(KeyboardInterrupt):
        transfer.run(interrupt)
    rows = [HEADER, *(list(fact.entities) for fact in flights[30:40])]
    save(rows)
    printed = semwire("send", *AS_FLIGHTS, "--message-size", "4").stdout
    assert "8 facts had arrived before" in printed
    assert "Sent 2 facts" in printed
    assert table_of(transfer.name) == rows


def test_an_unverified_message_fails_and_is_sent_again(semwire, table_of, flights):
    rows = [HEADER, *(list(fact.entities) for fact in flights[40:42])]
    save(rows)
    send = ("send", *AS_FLIGHTS, "--id", "stormy", "--message-size", "1")
    semwire("channel", "--loss", "1")
    assert "unverified" in semwire(*send, exits=1).stderr
    assert table_of("stormy") == []
    assert [row[-2] for row in table_of("stormy", "--unverified")] == ["status", "lost"]
    semwire("channel", "--clear")
    semwire(*send)
    assert table_of("stormy") == rows


def test_an_id_is_not_reused_for_other_facts(semwire, flights):
    save([HEADER, flights[0].entities])
    semwire("send", *AS_FLIGHTS, "--id", "taken")
    save([HEADER, flights[1].entities])
    assert "choose another id" in semwire("send", *AS_FLIGHTS, "--id", "taken", exits=1).stderr


def test_an_empty_cell_stays_empty_unless_a_guess_is_asked_for(semwire, table_of):
    rows = [
        HEADER,
        ["", "UA1545", "EWR", "IAH", "N14228"],
        ["UA", "UA1714", "LGA", "IAH", "N24211"],
    ]
    save(rows)
    semwire("send", *AS_FLIGHTS, "--id", "plain")
    semwire("send", *AS_FLIGHTS, "--id", "filled", "--fill")
    assert table_of("plain") == rows
    for header, guessed, given in (table_of("filled"), table_of("plain", "--fill")):
        assert header == [*HEADER, "guessed", "guess_probability"]
        assert guessed[:6] == ["UA", *rows[1][1:], "carrier"]
        assert given == [*rows[2], "", ""]

    Path("back.json").write_text(semwire("received", "--hif", "--message", "filled").stdout)
    assert read_facts("back.json").facts == read_facts("table.csv", "flight").facts


def test_columns_in_another_order_are_sent_in_the_known_one(semwire, table_of, flights):
    save([HEADER[::-1], flights[2].entities[::-1]])
    assert "known order" in semwire("send", *AS_FLIGHTS, "--id", "reversed").stderr
    assert table_of("reversed") == [HEADER, list(flights[2].entities)]


def test_a_table_that_departs_from_the_fitted_one_is_remarked_on(semwire, flights):
    save([list("abcde"), flights[3].entities])
    assert "take the places of carrier, flight" in semwire("send", *AS_FLIGHTS).stderr
    assert "Did you mean 'flight/5'?" in semwire("send", *AS_FLIGHTS, "--columns", "a,b").stderr
    save([["day", *HEADER], ["1", *flights[3].entities]])
    assert f"give --columns {','.join(HEADER)}" in semwire("send", *AS_FLIGHTS).stderr


def test_names_stay_text_in_a_spreadsheet_and_a_terminal(semwire, table_of):
    names = ["=1+1", "[red]é", "\x1b[2J", "-3"]
    save([list("abcd"), names])
    semwire("send", "table.csv", "--relation", "odd", "--id", "odd")
    assert table_of("odd")[1] == ["'=1+1", *names[1:]]
    exact = json.loads(semwire("received", "--json", "--message", "odd").stdout)
    assert exact["facts"][0]["entities"] == names
    shown = semwire("received", "--message", "odd").stdout
    assert "[red]é" in shown
    assert r"\x1b[2J" in shown


def test_a_typed_gap_is_filled_and_marked(semwire):
    printed = semwire("send", "crew", "Apollo 11", "Neil Armstrong", "Buzz Aldrin", "?").stdout
    assert "Michael Collins (guess" in printed


def test_a_mistyped_name_is_sent_with_a_hint(semwire):
    result = semwire("send", "crew", "Apollo 11", "Neil Armstrong", "Buzz Aldrim", "?")
    assert "Did you mean 'Buzz Aldrin'?" in result.stderr
    assert "Did you mean 'crew'?" in semwire("received", "--relation", "craw", exits=2).stderr


def test_extracted_facts_and_pairs_can_be_sent(semwire, table_of):
    text = "UA1545 left EWR for IAH"
    semwire("send", "-", "--id", "said", stdin=semwire("extract", text, "--lines").stdout)
    assert table_of("said") == [HEADER, ["", "UA1545", "EWR", "IAH", ""]]
    pairs = semwire("extract", text, "--pairs").stdout
    sent = json.loads(semwire("send", "-", "--pairs", "--json", stdin=pairs).stdout)
    assert {name for edge in sent["hyperedges"] for name in edge["entities"]} == {
        "UA1545",
        "EWR",
        "IAH",
    }
