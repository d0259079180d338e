"""`semwire channel`: what the simulated channel does to the symbols."""

from pathlib import Path
from typing import Any

import click

from semwire.cli import display
from semwire.cli.options import home_option, json_option


@click.command()
@click.option("--snr", "snr_db", type=float, metavar="DB", help="Add noise at this SNR.")
@click.option("--fading", type=click.Choice(["none", "rayleigh"]))
@click.option("--coherence", type=int, metavar="N", help="Complex symbols that share a fade.")
@click.option("--loss", type=float, metavar="SHARE", help="Drop this share of frames, from 0 to 1.")
@click.option("--burst-length", type=float, metavar="N", help="Drop frames in runs of this mean.")
@click.option("--quantize-bits", type=int, metavar="N", help="Quantize each symbol to N bits.")
@click.option("--seed", type=int, help="Make the impairments repeatable.")
@click.option("--clear", is_flag=True, help="First remove every impairment.")
@home_option
@json_option
def command(clear: bool, home: Path, as_json: bool, **options: Any) -> None:
    """Show or change the running channel. What you do not name stays as it is.

    \b
      semwire channel --snr 0 --fading rayleigh --loss 0.3
      semwire channel --clear
    """
    from pydantic import ValidationError

    from semwire.channel.settings import ChannelSettings
    from semwire.client import Client
    from semwire.serving.failures import explained

    changes = {name: value for name, value in options.items() if value is not None}
    with Client(home) as client:
        settings = ChannelSettings() if clear else client.channel()
        if clear or changes:
            try:
                settings = client.set_channel(ChannelSettings(**settings.model_dump() | changes))
            except ValidationError as error:
                raise explained(error) from None
    if as_json:
        display.print_json(settings)
    elif impairments := settings.model_dump(exclude_defaults=True):
        display.print_table(["setting", "value"], impairments.items())
    else:
        display.say("The channel is clear: no noise, fading, loss or quantization.")
