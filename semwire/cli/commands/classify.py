"""`semwire classify`: node classification over the channel."""

from dataclasses import asdict
from pathlib import Path

import click

from semwire.cli.display import print_json, print_table, progress
from semwire.cli.options import json_option


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--snr",
    "snrs_db",
    type=click.IntRange(-100, 200),
    multiple=True,
    default=[10],
    show_default=True,
    metavar="DB",
    help="The signal-to-noise ratio. May be repeated.",
)
@click.option(
    "--symbols", type=click.IntRange(2, 1024), default=16, show_default=True, help="Uses a node."
)
@click.option(
    "--subspaces",
    type=click.IntRange(1, 256),
    default=1,
    show_default=True,
    help="How many relations the groups are sorted into, each with its own restriction map.",
)
@click.option(
    "--splits", type=click.IntRange(1), default=10, show_default=True, help="Splits to average."
)
@click.option("--seed", type=click.IntRange(0, 2**32), default=0, help="Of the first split.")
@json_option
def command(
    folder: Path,
    snrs_db: tuple[int, ...],
    symbols: int,
    subspaces: int,
    splits: int,
    seed: int,
    as_json: bool,
) -> None:
    """Send nodes' embeddings over the channel, and name their classes.

    FOLDER holds features.npz (a SciPy sparse matrix with a row for each node), labels.txt (one
    class a line) and groups.txt (one hyperedge a line, as row numbers from 0). Each split trains
    on half of the nodes, validates on a quarter and tests on the rest.

    Beside it stands the baseline: classify first, and spend the same symbols on the label.
    """
    from semwire.bench.estimates import mean
    from semwire.channel.settings import ChannelSettings
    from semwire.nodes.dataset import read_nodes
    from semwire.nodes.structure import Structure
    from semwire.nodes.study import SCHEMES, Study
    from semwire.nodes.training import Design

    structure, design = Structure(read_nodes(folder)), Design(symbols, subspaces)
    with progress("Training", total=splits) as bar:
        study = Study.of(structure, design, range(seed, seed + splits), bar.advance)
    channels = [ChannelSettings()] + [
        ChannelSettings(snr_db=snr_db, fading=fading)
        for snr_db in snrs_db
        for fading in ("none", "rayleigh")
    ]
    accuracies = {
        channel: {scheme: mean(study.accuracies(channel, scheme)) for scheme in SCHEMES}
        for channel in channels
    }
    if as_json:
        results = [
            {"snr_db": channel.snr_db, "fading": channel.fading}
            | {scheme: asdict(accuracy) for scheme, accuracy in schemes.items()}
            for channel, schemes in accuracies.items()
        ]
        print_json({"design": asdict(design), "seed": seed, "splits": splits, "accuracy": results})
        return
    print_table(
        ["SNR", "Fading", "Embedding sent", "Label sent"],
        [
            ["no noise" if channel.snr_db is None else f"{channel.snr_db:g} dB", channel.fading]
            + [f"{accuracy:.1%}" for accuracy in schemes.values()]
            for channel, schemes in accuracies.items()
        ],
        title=f"Test accuracy at {symbols} channel uses a node, with 95% intervals over the splits",
    )
