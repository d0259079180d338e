"""Semantic subspaces (HISR Section IV): sheaves on a hypergraph, diffusion and projection."""
