"""`semwire url`: the address of the live page."""

from pathlib import Path

import click

from semwire.cli import display
from semwire.cli.options import home_option, json_option


@click.command()
@click.option("--open", "launch", is_flag=True, help="Also open it in a browser.")
@click.option("--at", "origin", metavar="URL", help="Where your browser reaches the receiver.")
@home_option
@json_option
def command(launch: bool, origin: str | None, home: Path, as_json: bool) -> None:
    """Print the address of the live page.

    The address holds the token, after a # that a browser never sends. Share it as you would a
    password.
    """
    from semwire.page.address import page_address

    address = page_address(home, origin)
    if as_json:
        display.print_json({"url": address})
    else:
        display.say(address)
    if launch:
        click.launch(address)
