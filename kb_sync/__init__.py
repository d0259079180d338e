"""The kb_sync service: `python -m kb_sync`."""
