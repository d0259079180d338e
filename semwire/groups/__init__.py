"""Groups from pairs: Bayesian reconstruction of a hypergraph from its projection (SBRF).

`reconstructor` is the way in. It builds a `graph`, lets `search` offer candidate groups with
their prior log-odds, and has the `sampler` draw hypergraphs from the `posterior`.
"""
