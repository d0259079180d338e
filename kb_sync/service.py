"""What kb_sync offers, on which route."""

from kb_sync.keeper import Keeper
from kb_sync.streams import Streams
from semwire.home import Home
from semwire.serving.service import Service
from semwire.serving.settings import Settings


def build(settings: Settings) -> Service:
    keeper = Keeper(Home(settings.home, settings.database_url))
    streams = Streams(keeper)
    service = Service("kb_sync", settings, lifespan=keeper.running)
    service.operation("ApplyDelta", "POST /v1/deltas", keeper.apply)
    service.operation("GetKnowledge", "GET /v1/kb", keeper.status)
    service.stream("Follow", streams.follow)
    service.stream("Summarize", streams.summarize)
    service.stream("ListStamps", streams.list_stamps)
    service.stream("FetchDeltas", streams.fetch_deltas)
    service.stream("MergeDeltas", streams.merge_deltas)
    return service
