"""The life of a service's process: listen, become ready, and stop gracefully on a signal."""

import asyncio
import contextlib
import gc
import logging
import os
import signal
import ssl
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from typing import TypeVar

import uvicorn
import uvloop
from threadpoolctl import threadpool_limits

from semwire.errors import InvalidInputError, SemwireError
from semwire.serving.grpc_face import GrpcFace
from semwire.serving.ports import address, listen
from semwire.serving.rest_face import rest_face
from semwire.serving.service import Service
from semwire.serving.settings import Settings, read_settings

log = logging.getLogger(__name__)

OwnSettings = TypeVar("OwnSettings", bound=Settings)

_YOUNG_OBJECTS = 50_000  # A large answer is thousands of small objects, and none is in a cycle.
_FLUSH_SECONDS = 0.2  # For answers that are complete but not yet on the wire.


def run(build: Callable[[OwnSettings], Service], settings_type: type[OwnSettings]) -> None:
    """Serve until SIGINT or SIGTERM. A failure to start is told in one line, with exit status 1."""
    name = build.__module__.partition(".")[0]
    logging.basicConfig(format=f"%(asctime)s {name} %(levelname)s %(message)s")
    threadpool_limits(1)  # The services share the cores, and their matrices are small.
    gc.set_threshold(_YOUNG_OBJECTS)
    try:
        uvloop.run(_serve_until_stopped(build, read_settings(settings_type)))
    except (SemwireError, OSError) as error:
        sys.exit(f"{name}: {error}")


async def _serve_until_stopped(
    build: Callable[[OwnSettings], Service], settings: OwnSettings
) -> None:
    async def serve() -> None:
        async with serving(build(settings)):
            gc.freeze()  # What was loaded stays, so the collector need not walk it again.
            await asyncio.Future()

    def stop() -> None:
        if not task.cancelling():
            task.cancel()

    def stop_at_end_of_input() -> None:
        if not os.read(sys.stdin.fileno(), 4096):
            loop.remove_reader(sys.stdin.fileno())
            stop()

    loop, task = asyncio.get_running_loop(), asyncio.create_task(serve())
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, stop)
    if settings.stop_with_stdin:
        loop.add_reader(sys.stdin.fileno(), stop_at_end_of_input)
    with contextlib.suppress(asyncio.CancelledError):
        await task
    # All that was acknowledged is on disk. A thread may still be compiling, or working for a caller
    # who has left, and an ordinary exit would wait for it.
    logging.shutdown()
    os._exit(0)


@contextlib.asynccontextmanager
async def serving(service: Service) -> AsyncIterator[None]:
    """Serve both faces. The ports open first, so that health is answered during a slow start."""
    host = service.settings.host
    listen(host, service.grpc_port).close()  # gRPC's own error would not say why.
    rest, rpc = _RestServer(service), GrpcFace(service)
    with listen(host, service.http_port) as listener:
        rpc.listen(address(host, service.grpc_port))
        await rpc.report_health(serving=False)
        await rpc.server.start()
        answering = asyncio.create_task(rest.serve([listener]))

        async def close_ports() -> None:
            rest.should_exit = True
            await rpc.server.stop(_FLUSH_SECONDS)
            await answering

        try:
            async with service.lifespan():
                service.ready = True
                await rpc.report_health(serving=True)
                try:
                    yield
                finally:
                    await rpc.report_health(serving=False)
                    await service.drain()
                    await close_ports()
        finally:
            await close_ports()


class _RestServer(uvicorn.Server):
    def __init__(self, service: Service) -> None:
        config = uvicorn.Config(
            rest_face(service),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=1,
            ssl_certfile=service.settings.tls_certificate,
            ssl_keyfile=service.settings.tls_key,
        )
        try:
            config.load()
        except ssl.SSLError as error:
            raise InvalidInputError(f"the TLS certificate or key is unusable: {error}") from error
        super().__init__(config)

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leave signals to the process, which has more to stop than this server."""
        yield
