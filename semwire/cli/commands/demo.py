"""`semwire demo`: the whole link on the bundled sample, in a home that is thrown away."""

import os
import tempfile

import click

from semwire.cli.display import note, progress, say
from semwire.home import Home


@click.command()
def command() -> None:
    """Send the sample through noise and loss, and show what arrives."""
    from semwire.cli.tour import tour
    from semwire.client import Client
    from semwire.first_run import fit_sample
    from semwire.stack import Stack

    for variable in [name for name in os.environ if name.upper().startswith("SEMWIRE_")]:
        del os.environ[variable]  # They may name a real database, which the demo must not touch.
    note("Starting four services and fitting the sample. The first run compiles, and is slowest.\n")
    with (
        tempfile.TemporaryDirectory(prefix="semwire-demo-") as folder,
        Stack(Home(folder), any_ports=True) as stack,
        Client(settings=stack.settings) as client,
    ):
        with progress("Fitting and compiling"):
            fit_sample(stack.home)  # The receiver compiles meanwhile.
            stack.wait_until_ready()
            stack.wait_until_current()
        tour(client)
    say("\nTo keep the services running, with a live page: semwire up")
