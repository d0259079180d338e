"""The Python client of the four services, blocking and asyncio."""

from semwire.client.clients import AsyncClient, Client

__all__ = ["AsyncClient", "Client"]
