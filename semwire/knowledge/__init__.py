"""The knowledge base: its deltas, their log, and the replica that a process keeps in memory."""
