"""The channel_proxy service: `python -m channel_proxy`."""
