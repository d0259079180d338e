"""The `semwire` command.

Each module in `commands` holds one command, named `command`. It imports what is slow to load
inside its function, so that `--help` stays quick.
"""

import importlib
import pkgutil
from typing import Any

import click

from semwire.cli import commands
from semwire.cli.display import note
from semwire.errors import (
    InvalidInputError,
    NotFoundError,
    OverloadedError,
    SemwireError,
    TooLargeError,
    UnavailableError,
)
from semwire.wording import did_you_mean

EXIT_CODES = {
    InvalidInputError: 2,
    NotFoundError: 2,
    TooLargeError: 2,
    OverloadedError: 3,
    UnavailableError: 3,
}


class Commands(click.Group):
    """Loads each command when it is asked for, and reports a user's mistake in one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        names = self.list_commands(ctx)
        if args[0] not in names and not ctx.resilient_parsing:
            ctx.fail(f"No such command {args[0]!r}.{did_you_mean(args[0], names)}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SemwireError as error:
            note(f"Error: {error}")
            ctx.exit(EXIT_CODES.get(type(error), 1))


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="semwire")
def main() -> None:
    """Send n-ary facts over a simulated bad link, with a knowledge base as the prior.

    \b
    Exit codes:
      1  the work failed, or a message arrived unverified
      2  the command or its input has a mistake
      3  a service is not to be had now: try again
    """
