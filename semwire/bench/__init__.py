"""Seeded experiments on the link, its baselines and both papers, as JSON and plots."""
