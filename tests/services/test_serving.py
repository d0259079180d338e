"""What every service gets from being served: access, limits, TLS, health and a graceful stop."""

import asyncio
import contextlib
import os
import socket
import ssl
import stat
import subprocess
import sys

import grpc
import httpx
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from semwire import errors
from semwire.channel.settings import ChannelSettings
from semwire.serving.contract import CONTRACTS
from semwire.serving.peer import Peer
from semwire.serving.ports import free_port
from semwire.serving.process import serving
from semwire.serving.service import Service
from semwire.serving.settings import Settings
from semwire.v1.link_pb2 import Burst


class Echo:
    """A service of one operation, which answers once `gate` is open."""

    def __init__(self, lifespan=contextlib.nullcontext, verify=True, **options):
        port = free_port()
        self.settings = Settings(
            token="right",
            http_port=free_port(),
            grpc_port=port,
            channel_proxy=f"127.0.0.1:{port}",
            **options,
        )
        self.gate, self.entered, self.failure = asyncio.Event(), asyncio.Event(), None
        self.gate.set()
        self.service = Service("channel_proxy", self.settings, lifespan)
        self.service.operation("SetChannel", "PUT /echo", self._echo)
        scheme = "https" if self.settings.tls_key else "http"
        self.http = httpx.AsyncClient(
            base_url=f"{scheme}://127.0.0.1:{self.settings.http_port}",
            headers={"Authorization": "Bearer right"},
            verify=verify,
            trust_env=False,
        )

    async def _echo(self, request: ChannelSettings) -> ChannelSettings:
        self.entered.set()
        await self.gate.wait()
        if self.failure:
            raise self.failure
        return request

    async def by_grpc(self, request=None, **changes):
        async with Peer("channel_proxy", self.settings.model_copy(update=changes)) as peer:
            return await peer.call("SetChannel", request, ChannelSettings)

    async def held_call(self):
        self.gate.clear()
        call = asyncio.create_task(self.http.put("/echo", json={}))
        await self.entered.wait()
        return call


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.mark.parametrize("name", CONTRACTS)
@pytest.mark.parametrize("authorization", ["", "Bearer", "Bearer wrong", "Basic {token}"])
def test_every_route_but_health_needs_the_token(stack, rest, name, authorization):
    routes = [("get", "/metrics"), ("get", "/openapi.json"), ("get", "/healthz/../metrics")]
    for path, methods in rest(name).get("/openapi.json").json()["paths"].items():
        routes += [(method, path) for method in methods]
    headers = {"Authorization": authorization.format(token=stack.endpoints.token)}
    for method, path in routes:
        assert rest(name).request(method, path, headers=headers).status_code == 401, path
    for path in ("/healthz", "/readyz"):
        assert rest(name).get(path, headers=headers).status_code == 200


@pytest.mark.parametrize("name", CONTRACTS)
def test_grpc_health_is_open_and_reflection_needs_the_token(stack, name):
    with grpc.insecure_channel(stack.endpoints[name].grpc) as channel:
        health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        assert health.status == health.SERVING

        reflect = reflection_pb2_grpc.ServerReflectionStub(channel).ServerReflectionInfo
        asking = [reflection_pb2.ServerReflectionRequest(list_services="")]
        token = [("authorization", f"Bearer {stack.endpoints.token}")]
        (answer,) = reflect(iter(asking), metadata=token)
        listed = [service.name for service in answer.list_services_response.service]
        assert f"semwire.v1.{CONTRACTS[name].grpc_name}" in listed
        with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
            list(reflect(iter(asking)))


@pytest.mark.anyio
async def test_a_wrong_token_is_refused_over_grpc():
    echo = Echo()
    async with (
        serving(echo.service),
        Peer("channel_proxy", Settings(token="wrong"), echo.settings.channel_proxy) as peer,
    ):
        with pytest.raises(errors.UnauthorizedError):
            await peer.call("SetChannel", None, ChannelSettings)
    assert not echo.entered.is_set()


@pytest.mark.anyio
async def test_work_past_the_limit_is_shed_and_counted():
    echo = Echo(max_in_flight=1)
    async with serving(echo.service), echo.http:
        held = await echo.held_call()
        shed = await echo.http.put("/echo", json={})
        assert (shed.status_code, shed.headers["Retry-After"]) == (429, "1")
        with pytest.raises(errors.OverloadedError):
            await echo.by_grpc()
        assert (await echo.http.get("/readyz")).is_success

        echo.gate.set()
        assert (await held).is_success
        assert await echo.by_grpc() == ChannelSettings()
        metrics = (await echo.http.get("/metrics")).text
    assert 'semwire_calls_total{operation="SetChannel",status="429"} 2.0' in metrics
    assert "semwire_calls_in_flight 0.0" in metrics


@pytest.mark.anyio
async def test_an_exchange_that_is_shed_in_mid_write_is_told_to_try_again():
    async def shed(peer):
        with pytest.raises((errors.OverloadedError, errors.UnavailableError)):
            async with peer.exchange("Carry") as link:
                for _ in range(50):
                    await link.write(Burst())
                await link.read()

    echo = Echo(max_in_flight=1)
    echo.service.stream("Carry", lambda bursts: bursts)
    async with serving(echo.service), echo.http, Peer("channel_proxy", echo.settings) as peer:
        held = await echo.held_call()
        try:
            await asyncio.gather(*(shed(peer) for _ in range(200)))
        finally:
            echo.gate.set()
            await held


@pytest.mark.anyio
async def test_a_large_body_is_refused_whether_or_not_it_states_its_length():
    async def chunks():
        for _ in range(4):
            yield b" " * 5

    echo = Echo(max_body_bytes=10)
    async with serving(echo.service), echo.http:
        for content in (b" " * 11, chunks()):
            assert (await echo.http.put("/echo", content=content)).status_code == 413
        with pytest.raises(errors.TooLargeError):
            await echo.by_grpc(ChannelSettings())
    assert not echo.entered.is_set()


@pytest.mark.anyio
async def test_a_caller_who_stalls_in_mid_body_loses_its_place(monkeypatch):
    monkeypatch.setattr("semwire.serving.service.SILENCE_SECONDS", 0.1)
    echo = Echo(max_in_flight=1)
    async with serving(echo.service):
        reader, writer = await asyncio.open_connection("127.0.0.1", echo.settings.http_port)
        head = ["PUT /echo HTTP/1.1", "Host: echo", "Authorization: Bearer right"]
        writer.write("\r\n".join([*head, "Content-Length: 2", "", "{"]).encode())
        assert b" 503 " in await reader.readline()
        assert await echo.by_grpc() == ChannelSettings()
        writer.close()


@pytest.mark.anyio
async def test_an_unforeseen_error_is_logged_and_kept_from_the_caller(caplog):
    echo = Echo()
    echo.failure = KeyError("private")
    async with serving(echo.service), echo.http:
        answer = await echo.http.put("/echo", json={})
        with pytest.raises(errors.SemwireError, match="its log has the cause"):
            await echo.by_grpc()
    assert answer.status_code == 500
    assert "private" not in answer.text
    assert "private" in caplog.text


@pytest.mark.anyio
async def test_a_starting_service_is_alive_but_not_ready():
    statuses = []

    @contextlib.asynccontextmanager
    async def starting():
        statuses.extend([(await echo.http.get(p)).status_code for p in ("/healthz", "/readyz")])
        with pytest.raises(errors.UnavailableError, match="starting"):
            await echo.by_grpc()
        yield

    echo = Echo(starting)
    async with echo.http, serving(echo.service):
        assert statuses == [200, 503]


@pytest.mark.anyio
async def test_a_stop_refuses_new_calls_and_finishes_those_in_flight():
    echo, running = Echo(), contextlib.AsyncExitStack()
    await running.enter_async_context(serving(echo.service))
    async with echo.http:
        held = await echo.held_call()
        stopping = asyncio.create_task(running.aclose())
        await asyncio.sleep(0.3)
        assert (await echo.http.put("/echo", json={})).status_code == 503
        echo.gate.set()
        assert (await held).is_success
    await stopping


@pytest.mark.anyio
async def test_both_faces_speak_tls(tmp_path, program):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [program("openssl"), *request.split(), "-out", certificate, "-keyout", key],
        check=True,
        capture_output=True,
    )
    trusting = ssl.create_default_context(cafile=certificate)
    echo = Echo(verify=trusting, tls_certificate=certificate, tls_key=key)
    async with serving(echo.service), echo.http:
        assert (await echo.http.put("/echo", json={})).is_success
        assert await echo.by_grpc() == ChannelSettings()
        with pytest.raises(errors.UnavailableError):
            await echo.by_grpc(tls_certificate=None)
        with pytest.raises(httpx.TransportError):
            await echo.http.get(f"http://127.0.0.1:{echo.settings.http_port}/healthz")


@pytest.mark.anyio
@pytest.mark.parametrize("face", ["http_port", "grpc_port"])
async def test_a_busy_port_is_named(face):
    echo = Echo()
    port = getattr(echo.settings, face)
    with (
        socket.create_server(("127.0.0.1", port)),
        pytest.raises(errors.UnavailableError, match=f"port {port} .* already in use"),
    ):
        async with serving(echo.service):
            pass


def test_a_bad_variable_is_named_in_one_line(tmp_path):
    variables = {"SEMWIRE_HOME": str(tmp_path), "SEMWIRE_MAX_IN_FLIGHT": "many"}
    ended = subprocess.run(
        [sys.executable, "-m", "channel_proxy"],
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert ended.returncode == 1
    (line,) = ended.stderr.splitlines()
    assert line.startswith("channel_proxy: SEMWIRE_MAX_IN_FLIGHT: ")


def test_the_token_that_a_home_gets_is_kept_and_private(tmp_path):
    token = Settings(home=tmp_path).bearer_token
    assert Settings(home=tmp_path).bearer_token == token
    assert stat.S_IMODE((tmp_path / "token").stat().st_mode) == 0o600
    assert token not in repr(Settings(token=token))
