"""Each figure of the two papers, with the charts that reproduce it or the reason that none does."""

from collections.abc import Container
from typing import NamedTuple

_DIAGRAM = "A diagram, with no measurement."
_PUBMED = "Pubmed's features were not to be had. Given them, --nodes draws the same chart."
_RIVALS = "The paper's rival models are not run."


class Figure(NamedTuple):
    paper: str
    number: str
    subject: str
    charts: tuple[str, ...]
    note: str

    def status(self, drawn: Container[str]) -> str:
        if not self.charts:
            return "not reproduced"
        return "reproduced" if all(chart in drawn for chart in self.charts) else "not run"


FIGURES = [
    Figure(
        "HISR",
        "1",
        "Embeddings and accuracy, with and without subspaces",
        ("nodes-embeddings", "nodes-embeddings-plain", "nodes-awgn", "nodes-rayleigh"),
        "What is switched off is the sheaf diffusion. The embeddings are drawn by PCA.",
    ),
    Figure("HISR", "2-4", "Architecture and examples", (), _DIAGRAM),
    Figure("HISR", "5", "Loss curves on Cora", ("nodes-losses",), "80 epochs, not 200."),
    Figure(
        "HISR",
        "7",
        "Accuracy and time against the number of subspaces on Cora",
        ("nodes-subspaces", "nodes-subspaces-time"),
        "Cora has no relations, so k-means sorts its hyperedges into them. Time is for training. "
        "Both stay flat, where the paper's rise.",
    ),
    Figure("HISR", "9", "Confusion matrix on Cora", ("nodes-confusion",), "At 10 dB."),
    Figure(
        "HISR",
        "11-12",
        "Inference accuracy against SNR on FB-AUTO and M-FB15K",
        ("queries",),
        f"On the data folder given, with the relation under noise too. {_RIVALS}",
    ),
    Figure("HISR", "13", "Accuracy against SNR on Cora, AWGN", ("nodes-awgn",), _RIVALS),
    Figure(
        "HISR",
        "15",
        "Accuracy against SNR on Cora, Rayleigh",
        ("nodes-rayleigh",),
        f"Under fading, where the paper adds Rayleigh-distributed noise. {_RIVALS}",
    ),
    Figure("HISR", "17", "Accuracy against dimension on Cora", ("nodes-dimensions",), _RIVALS),
    Figure("HISR", "6, 8, 10, 14, 16, 18", "The same on Pubmed", (), _PUBMED),
    Figure("SBRF", "1", "Architecture", (), _DIAGRAM),
    Figure("SBRF", "2", "Hyperedges by size", ("groups-sizes",), "On the data folder given."),
    Figure(
        "SBRF",
        "3",
        "Compression rate against the size limit",
        ("groups-compression",),
        "The paper compares file sizes in formats that it does not give. This counts names.",
    ),
    Figure(
        "SBRF",
        "4",
        "Entropy of the acceptance probability",
        ("groups-entropy",),
        "A histogram for the data folder given, not a violin for each of six.",
    ),
    Figure(
        "SBRF",
        "5",
        "Recovery against SNR",
        ("groups-channel",),
        "At 32 uses a pair, up to 20 dB. The paper gives no budget.",
    ),
    Figure(
        "SBRF",
        "6",
        "Hyperedges left against run time",
        ("groups-convergence",),
        "Against sweeps, which repeat under a seed.",
    ),
    Figure(
        "SBRF",
        "7",
        "Recovery beside R-DeepSC, HGNN and G-RML",
        (),
        "Those are other systems, and the paper does not say how they were made to recover groups.",
    ),
]
