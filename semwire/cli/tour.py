"""A tour of running services that hold the sample. Every figure shown is measured as it runs."""

import itertools
import random
from statistics import fmean

from semwire import samples
from semwire.api.messages import Message, SendResponse
from semwire.channel.settings import ChannelSettings
from semwire.cli.display import print_table, say
from semwire.client import Client
from semwire.errors import SemwireError
from semwire.facts import Fact

BAD_CHANNEL = ChannelSettings(snr_db=0, loss=0.1, seed=1)
SHOWN_ROWS = 5
SHORT_BUDGET = 32


def tour(client: Client) -> None:
    flights = random.Random(0).sample(samples.flights().held_out, 64)
    client.set_channel(BAD_CHANNEL)
    _send_flights(client, flights)
    _fill_a_gap(client)
    _change_an_answer(client)
    _recover_groups(client, flights[:SHOWN_ROWS])
    _compare_codebooks(client, flights)


def _send_flights(client: Client, flights: list[Fact]) -> None:
    say("1. Flights cross a channel whose noise is as strong as the signal,")
    say(f"   and that drops {BAD_CHANNEL.loss:.0%} of its frames.\n")
    sent = client.send(flights)
    arrived = _verified(client, sent).facts
    rows = [(fact, got.fact) for fact, got in zip(flights, arrived, strict=True)]
    print_table(["sent", "received"], rows[:SHOWN_ROWS])
    stats = client.channel_stats()
    say(
        f"\n{sum(fact == got for fact, got in rows)} of {len(rows)} arrived as sent, and verified, "
        f"in {sent.channel_uses / len(rows):.0f} channel uses each.\n"
        f"That took {sent.rounds} rounds, in which {stats.dropped} of {stats.frames} frames were "
        f"lost.\nThe simulated waveform took {sent.wire_bytes:,} bytes on the socket, and the "
        f"feedback {sent.feedback_bytes:,}."
    )


def _fill_a_gap(client: Client) -> None:
    say("\n2. The sender leaves a gap, and the receiver fills it from what it knows.\n")
    gapped = Fact("crew", ("Apollo 11", "Neil Armstrong", "Buzz Aldrin", None))
    (got,) = _verified(client, client.send([gapped])).facts
    say(f"sent      {gapped}\nreceived  {got.fact}")
    for position in got.inferred:
        say(f"inferred  {got.entities[position]}, with probability {got.probability:.2f}")


def _change_an_answer(client: Client) -> None:
    say("\n3. A delta changes an answer at once, with no training.\n")
    news = samples.crew().held_out[0]
    query = Fact(news.relation, (*news.entities[:-1], None))

    def best_answer() -> str:
        (best,) = client.complete([query], top_k=1).results[0].candidates
        source = "stored" if best.known else "a guess"
        return f"{best.entities[-1]} ({source}, probability {best.probability:.2f})"

    say(f"query   {query}\nbefore  {best_answer()}")
    client.wait_for(client.apply_delta(add=[news]).version)
    say(f"delta   add {news}\nafter   {best_answer()}")


def _recover_groups(client: Client, flights: list[Fact]) -> None:
    real = {frozenset(filter(None, flight.entities)) for flight in flights}
    pairs = sorted({pair for names in real for pair in itertools.combinations(sorted(names), 2)})
    say(f"\n4. The sender sees only {len(pairs)} pairs, and the receiver finds the groups.\n")
    say("sent  " + "  ".join(f"{first}-{second}" for first, second in pairs[:6]) + "  …\n")
    groups = _verified(client, client.send_pairs(pairs)).hyperedges
    rows = [
        (
            f"{group.relation or 'group'}({', '.join(group.entities)})",
            f"{group.probability:.2f}",
            "yes" if frozenset(group.entities) in real else "no",
        )
        for group in groups
    ]
    print_table(["recovered", "probability", "a real flight"], rows)


def _compare_codebooks(client: Client, flights: list[Fact]) -> None:
    say(f"\n5. Too few symbols, {SHORT_BUDGET} a flight in one shot, in each codebook.\n")
    client.set_channel(BAD_CHANNEL.model_copy(update={"loss": 0}))
    rows = []
    for codebook in ("identity", "subspace"):
        sent = client.send(flights, symbols_per_fact=SHORT_BUDGET, codebook=codebook)
        arrived = client.message(sent.id).facts
        matches = [
            [ours == theirs for ours, theirs in itertools.zip_longest(fact.entities, got.entities)]
            for fact, got in zip(flights, arrived, strict=True)
        ]
        whole, slots = fmean(map(all, matches)), fmean(map(fmean, matches))
        rows.append((codebook, f"{whole:.0%}", f"{slots:.0%}"))
    print_table(["codebook", "flights right", "names right"], rows)


def _verified(client: Client, sent: SendResponse) -> Message:
    if sent.status != "verified":
        raise SemwireError(f"a message was still unverified after {sent.rounds} rounds")
    return client.message(sent.id)
