"""The receiver service: `python -m receiver`."""
