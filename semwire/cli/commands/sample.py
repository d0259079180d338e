"""`semwire sample`: a first message through services that were started some other way."""

from pathlib import Path

import click

from semwire.cli.display import progress, say
from semwire.cli.options import home_option
from semwire.errors import SemwireError
from semwire.home import Home

MESSAGE_ID = "sample"
MESSAGE_FACTS = 64


@click.command()
@home_option
def command(home: Path) -> None:
    """Fit the sample into an empty home whose services are running, and send some flights.

    A home that holds any other knowledge is left as it is.
    """
    from semwire import samples
    from semwire.client import Client
    from semwire.first_run import fit_sample, needs_sample

    with Client(home) as client:
        if not needs_sample(Home(home)):
            say("The knowledge base is not empty, so the sample is left out.")
            return
        with progress("Fitting the sample"):
            client.wait_for(fit_sample(Home(home)))
        sent = client.send(samples.flights().held_out[:MESSAGE_FACTS], id=MESSAGE_ID)
    if sent.status != "verified":
        raise SemwireError(f"the sample was still unverified after {sent.rounds} rounds")
    say(f"Sent {MESSAGE_FACTS} flights, verified, in {sent.channel_uses:,} channel uses.")
