"""Stubs that scripts/generate_stubs.py generates from proto/."""
