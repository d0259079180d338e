"""How the services bear load, size and crashes. Run `python -m benchmarks.production --help`."""
