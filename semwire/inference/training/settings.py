"""What training can be told."""

from collections.abc import Callable
from dataclasses import dataclass

Report = Callable[[str], None]
"""Hears a line on how training is going."""


@dataclass(frozen=True)
class Recipe:
    """The parts of the scorer, and their sizes. The defaults serve every data set."""

    scorer: bool = True
    diffusion: bool = True
    projection: bool = True
    hyperedge_dropout: float = 0.1  # The paper's ρ.
    dimension: int = 192
    dropout: float = 0.3  # Of coordinates, in embeddings and questions.
    penalty: float = 0.01  # On the squared length of a question and of its answer's embedding.
