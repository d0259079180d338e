"""A service's REST face, with OpenAPI, health and metrics."""

import inspect
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.routing import APIRoute
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from semwire.errors import InvalidInputError, SemwireError, TooLargeError
from semwire.serving import failures
from semwire.serving.service import Operation, Service, from_caller

_ADVICE = {
    HTTPStatus.UNAUTHORIZED: {"WWW-Authenticate": "Bearer"},
    HTTPStatus.TOO_MANY_REQUESTS: {"Retry-After": "1"},
}


class Problem(BaseModel):
    """Why a request was refused."""

    detail: str


def rest_face(service: Service) -> ASGIApp:
    # FastAPI's documentation pages load scripts from another host, so they stay off.
    app = FastAPI(
        title=f"Semwire {service.name}", version=version("semwire"), docs_url=None, redoc_url=None
    )
    app.router.route_class = _admitted_route(service)
    for operation in service.operations:
        app.add_api_route(
            operation.path,
            _endpoint(operation),
            methods=[operation.method],
            name=operation.rpc,
            operation_id=operation.rpc,
            description=inspect.getdoc(operation.function),
            response_model=operation.answer,
            responses={"4XX": {"model": Problem}, "5XX": {"model": Problem}},
            openapi_extra={"security": [{"token": []}]},
        )
    _add_probes(app, service)
    for path, mounted in service.mounts.items():
        app.mount(path, mounted)
    app.add_exception_handler(SemwireError, lambda _, error: refusal(failures.explained(error)))
    app.openapi = _with_bearer_scheme(app.openapi)  # type: ignore[method-assign]
    return _guarded(app, service)


def refusal(error: SemwireError) -> Response:
    return JSONResponse({"detail": failures.detail(error)}, error.status, _ADVICE.get(error.status))


def _endpoint(operation: Operation) -> Callable[..., Awaitable[Response]]:
    """Wrap the function under a signature that tells FastAPI where its request comes from."""
    model = operation.request
    in_address = operation.method == "GET"

    async def endpoint(**fields: Any) -> Response:
        arguments = [model(**fields)] if model and in_address else fields.values()
        answer = await operation.function(*arguments)
        return Response(answer.model_dump_json(), media_type="application/json")

    signature = inspect.signature(model if model and in_address else operation.function)
    endpoint.__signature__ = signature  # type: ignore[attr-defined]
    return endpoint


def _admitted_route(service: Service) -> type[APIRoute]:
    class AdmittedRoute(APIRoute):
        """Sheds a call before its body is read."""

        def get_route_handler(self) -> Callable[[Request], Any]:
            handle = super().get_route_handler()

            async def admitted(request: Request) -> Response:
                with service.working_on(self.name):
                    try:
                        return await handle(request)
                    except RequestValidationError as error:
                        raise _invalid(error) from None
                    except HTTPException as error:  # FastAPI wraps whatever reading a body raises.
                        if isinstance(error.__cause__, SemwireError):
                            raise error.__cause__ from None
                        raise InvalidInputError("the body is not JSON in UTF-8") from None

            return admitted

    return AdmittedRoute


def _invalid(error: RequestValidationError) -> InvalidInputError:
    if isinstance(error.body, bytes):
        return InvalidInputError("the body must be sent with Content-Type: application/json")
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        return InvalidInputError(f"the body is not JSON: {first['ctx']['error']}")
    return failures.invalid(first["loc"][1:], first["msg"])


def _add_probes(app: FastAPI, service: Service) -> None:
    async def alive(_: Request) -> Response:
        return PlainTextResponse("alive\n")

    async def ready(_: Request) -> Response:
        service.require_ready()
        return PlainTextResponse("ready\n")

    async def metrics(_: Request) -> Response:
        return Response(generate_latest(service.registry), media_type=CONTENT_TYPE_LATEST)

    for path, probe in (("/healthz", alive), ("/readyz", ready), ("/metrics", metrics)):
        app.add_route(path, probe)


def _with_bearer_scheme(openapi: Callable[[], dict[str, Any]]) -> Callable[[], dict[str, Any]]:
    def described() -> dict[str, Any]:
        schema = openapi()
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        return schema

    return described


def _guarded(app: ASGIApp, service: Service) -> ASGIApp:
    """Put the token and the limit on a body's size in front of every route."""
    limit = service.settings.max_body_bytes

    def check_size(size: int) -> None:
        if size > limit:
            raise TooLargeError(f"the body is larger than {limit} bytes")

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        size, has_more = 0, True

        async def receive_counted() -> Message:
            nonlocal size, has_more
            message = await (from_caller(receive()) if has_more else receive())
            has_more = message.get("more_body", False)
            size += len(message.get("body", b""))
            check_size(size)
            return message

        try:
            if scope["path"] not in service.public_paths:
                service.authorize(headers.get(b"authorization", b""))
            check_size(int(headers.get(b"content-length", 0)))
        except SemwireError as error:
            await refusal(error)(scope, receive, send)
        else:
            await app(scope, receive_counted, send)

    return guard
