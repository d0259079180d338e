"""The knowledge base across a network: following a log, and exchanging deltas with a far site."""
