"""A service's gRPC face, with standard health and reflection."""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, NoReturn

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from semwire.errors import InvalidInputError, UnauthorizedError, UnavailableError
from semwire.serving import failures
from semwire.serving.contract import describe, describe_method
from semwire.serving.peer import KEEPALIVE
from semwire.serving.protobuf import to_message, to_model
from semwire.serving.service import Operation, Service, StreamFunction, from_caller

Context = grpc.aio.ServicerContext[Any, Any]

MAX_SUBSCRIPTIONS = 1024  # Beside the work in flight, which they do not count as.


class GrpcFace:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._full_name = describe(service.name).full_name
        self._health = health.aio.HealthServicer()
        self.server = grpc.aio.server(
            interceptors=[_TokenCheck(service)],
            maximum_concurrent_rpcs=service.settings.max_in_flight + MAX_SUBSCRIPTIONS,
            options=[
                ("grpc.so_reuseport", 0),  # Or a second server would share the port in silence.
                ("grpc.max_receive_message_length", service.settings.max_body_bytes),
                ("grpc.http2.min_ping_interval_without_data_ms", 1000),
                *KEEPALIVE,
            ],
        )
        handlers = {operation.rpc: self._unary(operation) for operation in service.operations}
        handlers |= {rpc: self._streaming(rpc, stream) for rpc, stream in service.streams.items()}
        self.server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(self._full_name, handlers)]
        )
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self.server)
        reflection.enable_server_reflection([self._full_name, health.SERVICE_NAME], self.server)

    def listen(self, address: str) -> None:
        settings = self._service.settings
        try:
            if settings.tls_key and settings.tls_certificate:
                identity = settings.tls_key.read_bytes(), settings.tls_certificate.read_bytes()
                self.server.add_secure_port(address, grpc.ssl_server_credentials([identity]))
            else:
                self.server.add_insecure_port(address)
        except RuntimeError as error:
            raise UnavailableError(f"cannot serve gRPC on {address}") from error

    async def report_health(self, *, serving: bool) -> None:
        statuses = health_pb2.HealthCheckResponse
        for name in ("", self._full_name):
            await self._health.set(name, statuses.SERVING if serving else statuses.NOT_SERVING)

    def _unary(self, operation: Operation) -> "grpc.RpcMethodHandler[Any, Any]":
        method = describe_method(self._service.name, operation.rpc)
        model = operation.request

        async def handle(payload: bytes, context: Context) -> bytes:
            try:
                with self._service.working_on(operation.rpc):
                    arguments = [to_model(_parse(method, payload), model)] if model else []
                    answer = await operation.function(*arguments)
                    return to_message(answer, method.output_type).SerializeToString()
            except Exception as error:
                await _abort(context, error)

        return grpc.unary_unary_rpc_method_handler(handle)

    def _streaming(self, rpc: str, function: StreamFunction) -> "grpc.RpcMethodHandler[Any, Any]":
        """An exchange both ways is work in flight. A subscription is not, as it has no end."""
        service = self._service
        method = describe_method(service.name, rpc)

        async def relay(request: object, context: Context) -> None:
            async with contextlib.aclosing(function(request)) as answers:  # type: ignore[type-var]
                async for answer in answers:
                    await _write(context, answer)

        async def exchange(_: object, context: Context) -> None:
            try:
                # A caller who is refused in mid-write never learns why: see `Exchange.write`.
                first = await from_caller(context.read())
                with service.working_on(rpc):
                    await relay(_requests(method, first, context), context)
            except Exception as error:
                await _abort(context, error)

        async def subscription(payload: bytes, context: Context) -> None:
            try:
                service.require_ready()
                await relay(_parse(method, payload), context)
            except Exception as error:
                await _abort(context, error)

        if method.client_streaming:
            return grpc.stream_stream_rpc_method_handler(exchange)
        return grpc.unary_stream_rpc_method_handler(subscription)


class _TokenCheck(grpc.aio.ServerInterceptor):
    """Refuses every call without the token, other than those about health."""

    def __init__(self, service: Service) -> None:
        self._service = service

    async def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]],
        handler_call_details: grpc.HandlerCallDetails,
    ) -> Any:
        try:
            if not handler_call_details.method.startswith(f"/{health.SERVICE_NAME}/"):
                metadata = dict(handler_call_details.invocation_metadata)
                self._service.authorize(str(metadata.get("authorization", "")).encode())
        except UnauthorizedError as error:
            return _refusing(error)
        return await continuation(handler_call_details)


def _refusing(error: Exception) -> "grpc.RpcMethodHandler[Any, Any]":
    async def refuse(_: object, context: Context) -> None:
        await _abort(context, error)

    return grpc.stream_stream_rpc_method_handler(refuse)


def _parse(method: MethodDescriptor, payload: bytes) -> Message:
    try:
        return GetMessageClass(method.input_type).FromString(payload)
    except DecodeError as error:
        raise InvalidInputError(f"the {method.input_type.name} is truncated or damaged") from error


async def _requests(
    method: MethodDescriptor, first: object, context: Context
) -> AsyncIterator[Message]:
    payload = first
    while isinstance(payload, bytes):
        yield _parse(method, payload)
        payload = await from_caller(context.read())


async def _write(context: Context, message: Message) -> None:
    try:
        await context.write(message.SerializeToString())
    except grpc.aio.InternalError as error:
        raise UnavailableError("the caller has gone") from error


async def _abort(context: Context, cause: Exception) -> NoReturn:
    error = failures.explained(cause)
    await context.abort(failures.grpc_code(error), failures.detail(error))
