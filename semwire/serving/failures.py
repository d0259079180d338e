"""How an error crosses a socket, and becomes the same error on the other side."""

import logging

import grpc
from pydantic import ValidationError

from semwire import errors
from semwire.errors import SemwireError

log = logging.getLogger(__name__)

MAX_DETAIL_LENGTH = 600  # gRPC carries it percent-encoded, in a header of at most 8 KiB.

GRPC_CODES: dict[type[SemwireError], grpc.StatusCode] = {
    errors.InvalidInputError: grpc.StatusCode.INVALID_ARGUMENT,
    errors.TooLargeError: grpc.StatusCode.OUT_OF_RANGE,
    errors.UnauthorizedError: grpc.StatusCode.UNAUTHENTICATED,
    errors.NotFoundError: grpc.StatusCode.NOT_FOUND,
    errors.ConflictError: grpc.StatusCode.FAILED_PRECONDITION,
    errors.OverloadedError: grpc.StatusCode.RESOURCE_EXHAUSTED,
    errors.UnavailableError: grpc.StatusCode.UNAVAILABLE,
    SemwireError: grpc.StatusCode.INTERNAL,
}
_ERRORS = {code: kind for kind, code in GRPC_CODES.items()}


def grpc_code(error: SemwireError) -> grpc.StatusCode:
    return next(code for kind, code in GRPC_CODES.items() if isinstance(error, kind))


def detail(error: SemwireError) -> str:
    """The error's message, made fit to send even where it quotes a caller's own bad text."""
    return str(error).encode(errors="backslashreplace").decode()[:MAX_DETAIL_LENGTH]


def explained(error: Exception) -> SemwireError:
    """Return what to tell a caller. An unforeseen error is logged, and its text kept from them."""
    if isinstance(error, SemwireError):
        return error
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return invalid(first["loc"], first["msg"])
    log.error("a request failed", exc_info=error)
    return SemwireError("the service failed on this request; its log has the cause")


def invalid(location: tuple[int | str, ...], complaint: str) -> errors.InvalidInputError:
    """Word one of pydantic's complaints.

    >>> print(invalid(("facts", 2, "relation"), "Value error, the relation name is empty"))
    facts.2.relation: the relation name is empty
    """
    field = ".".join(map(str, location))
    complaint = complaint.removeprefix("Value error, ")
    return errors.InvalidInputError(f"{field}: {complaint}" if field else complaint)


def raised_by(peer: str, code: grpc.StatusCode, details: str | None) -> SemwireError:
    """Return the error that a failed gRPC call stands for."""
    if code is grpc.StatusCode.DEADLINE_EXCEEDED:
        return errors.UnavailableError(f"{peer} did not answer in time")
    if code in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED):
        return errors.UnavailableError(f"{peer} is unavailable: {details}")
    if code is grpc.StatusCode.RESOURCE_EXHAUSTED and "larger than max" in (details or ""):
        return errors.TooLargeError(f"the request is too large for {peer}: {details}")
    return _ERRORS.get(code, SemwireError)(details)
