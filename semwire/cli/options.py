"""Options that several commands share."""

from pathlib import Path

import click

home_option = click.option(
    "--home",
    type=click.Path(file_okay=False, path_type=Path),
    default=Path("~/.semwire").expanduser(),
    envvar="SEMWIRE_HOME",
    show_default="~/.semwire",
    help="The folder that holds the knowledge base, the models and the received messages.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print only JSON.")
