"""The experiments by name. This loads none of them, so that `--help` can list them quickly."""

from typing import Literal, NamedTuple


class Experiment(NamedTuple):
    function: str  # `module:function` within `semwire.bench.experiments`
    summary: str
    needs: Literal["facts", "nodes", "Sionna"] = "facts"
    by_default: bool = True


EXPERIMENTS = {
    "uses": Experiment("verified:uses_against_snr", "Uses a verified fact against SNR"),
    "sizes": Experiment("verified:uses_against_message_size", "The same for 1, 8 and 64 facts"),
    "impairments": Experiment("verified:impairments", "Quantization and frame loss"),
    "names": Experiment("verified:new_names", "New names declared, and not"),
    "recovery": Experiment("one_shot:recovery", "Exact recovery at fixed budgets"),
    "queries": Experiment("one_shot:queries", "Filtered Hits@1 of queries sent with a gap"),
    "all-queries": Experiment(
        "one_shot:all_queries", "The same at -6 dB on the whole test split", by_default=False
    ),
    "codebooks": Experiment("codebooks:codebooks", "The subspace and identity codebooks"),
    "speed": Experiment("speed:speed", "Decoding speed beside Sionna's", needs="Sionna"),
    "groups": Experiment("groups:reconstruction", "Groups from pairs: sizes, entropy and more"),
    "pairs": Experiment("groups:groups_over_the_channel", "Groups from pairs against SNR"),
    "nodes": Experiment("nodes:classification", "Node classification against SNR", "nodes"),
    "dimensions": Experiment("nodes:dimensions", "The same against dimension", "nodes"),
    "subspaces": Experiment("nodes:subspace_count", "The same against subspaces", "nodes"),
}
