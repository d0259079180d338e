"""`semwire extract`: facts from sentences."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from semwire.cli import display
from semwire.cli.options import INPUT_FILE, home_option, json_option
from semwire.facts import Fact

if TYPE_CHECKING:
    from semwire.api.extraction import ExtractResponse


@click.command()
@click.argument("text", nargs=-1)
@click.option("--file", type=INPUT_FILE, help="Read the text from a file (- is standard input).")
@click.option("--pairs", is_flag=True, help="Print pairs of names, for `semwire reconstruct`.")
@click.option("--lines", is_flag=True, help="Print one fact a line, for `semwire send`.")
@home_option
@json_option
def command(
    text: tuple[str, ...], file: Path | None, pairs: bool, lines: bool, home: Path, as_json: bool
) -> None:
    """Turn sentences into facts, with gaps for what they do not say.

    Finds the knowledge base's names and aliases, and lets the prior choose relation and order.
    It needs no running service.

    \b
      semwire extract "UA1545 left EWR for IAH"
      semwire extract --file report.txt --lines | semwire send -
    """
    if bool(text) == bool(file):
        raise click.UsageError("give either a text or --file")

    from semwire.files.source import Source

    response = _extracted(Source(file).text if file else " ".join(text), home, pairs)
    facts = [Fact(found.relation, tuple(found.entities)) for found in response.facts]
    if as_json:
        display.print_json(response)
    elif pairs:
        display.print_lines(response.pairs)
    elif lines:
        display.print_lines([fact.relation, *(n or "?" for n in fact.entities)] for fact in facts)
    else:
        display.print_facts(
            (fact, found.roles, {"probability": f"{found.probability:.2f}"})
            for fact, found in zip(facts, response.facts, strict=True)
        )
    for said in response.sentences:
        if said.unused or not said.names:
            left = f"Left out {', '.join(said.unused)}" if said.unused else "No known name"
            display.note(f"{left} in: {said.text}")
    if not (response.facts or response.pairs):
        raise click.ClickException("found nothing: a sentence needs two names that are known")


def _extracted(text: str, home: Path, as_pairs: bool) -> "ExtractResponse":
    from semwire.api.extraction import ArrangeResponse, arrange, request_for, response_for
    from semwire.extraction.mentions import NameFinder
    from semwire.home import Home
    from semwire.inference.prior import Prior

    with Home(home).log(create=False) as log:
        knowledge, model = log.load(), log.model("prior")
    sentences = list(NameFinder(knowledge).sentences(text))
    if as_pairs:
        return response_for(sentences, None)
    prior, facts = Prior(knowledge, model), []
    with display.progress("Reading", len(sentences)) as bar:
        for number, sentence in enumerate(sentences):
            found = arrange(prior, request_for([sentence])).facts
            facts += [fact.model_copy(update={"sentence": number}) for fact in found]
            bar.advance()
    return response_for(sentences, ArrangeResponse(facts=facts))
