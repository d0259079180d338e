"""`semwire up`: run the four services."""

import contextlib
import shlex
import signal
import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from semwire.cli.display import note, print_table, progress, say
from semwire.cli.options import home_option
from semwire.errors import SemwireError
from semwire.home import Home

if TYPE_CHECKING:
    from semwire.stack import Stack

_WATCH_SECONDS = 0.1
_RETRY_SECONDS = 1


@click.command()
@home_option
@click.option("--any-ports", is_flag=True, help="Take free ports, in place of the usual ones.")
def command(home: Path, any_ports: bool) -> None:
    """Run the four services until interrupted.

    An empty home gets the bundled sample. A service that dies is started again.
    """
    from semwire.first_run import fit_sample, needs_sample
    from semwire.stack import Stack

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt_once)
    with contextlib.suppress(KeyboardInterrupt), Stack(Home(home), any_ports=any_ports) as stack:
        with progress("Starting. The first start compiles, and takes about a minute"):
            if needs_sample(stack.home):
                fit_sample(stack.home)  # The receiver compiles meanwhile.
            stack.wait_until_ready()
            stack.wait_until_current()
        _announce(stack)
        while True:
            time.sleep(_WATCH_SECONDS)
            if stack.ended():
                _revive(stack)


def _interrupt_once(*_: object) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _announce(stack: "Stack") -> None:
    stack.publish()
    endpoints = stack.endpoints
    rows = [(name, endpoints[name].http, endpoints[name].grpc) for name in stack.processes]
    print_table(["service", "REST", "gRPC"], rows)
    say(f"\nThe token is in {stack.home.endpoints}.")
    say(f"For the page's address, run: semwire url --home {shlex.quote(str(stack.home.path))}")
    say("Ctrl-C stops the services.")


def _revive(stack: "Stack") -> None:
    """Start again whatever has died. While one cannot start, the others go on serving."""
    for name in stack.ended():
        note(f"{name} ended with status {stack.processes[name].returncode}: starting it again")
        stack.start(name)
    try:
        stack.wait_until_ready()
        stack.publish()
    except (SemwireError, OSError) as error:
        note(str(error))
        time.sleep(_RETRY_SECONDS)
