"""What the proxy says of its channel."""

from pydantic import Field

from semwire.api.facts import Body


class ChannelStats(Body):
    """Totals since the proxy started, dropped frames included."""

    symbols: int
    energy: float = Field(description="The sum of the squares of the symbols, as sent.")
    frames: int
    dropped: int
