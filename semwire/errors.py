"""The errors that a user or a peer can cause. Each knows the HTTP status that it means."""

from http import HTTPStatus


class SemwireError(Exception):
    """A failure whose message names its cause, and is fit to show without a traceback."""

    status = HTTPStatus.INTERNAL_SERVER_ERROR


class InvalidInputError(SemwireError, ValueError):
    """A fact, file, frame or setting makes no sense."""

    status = HTTPStatus.UNPROCESSABLE_ENTITY


class TooLargeError(SemwireError):
    """Input is past a stated limit on size."""

    status = HTTPStatus.REQUEST_ENTITY_TOO_LARGE


class UnauthorizedError(SemwireError):
    """The token is missing or wrong."""

    status = HTTPStatus.UNAUTHORIZED


class NotFoundError(SemwireError):
    """What was asked for does not exist."""

    status = HTTPStatus.NOT_FOUND


class ConflictError(SemwireError):
    """A request contradicts what is already stored or agreed."""

    status = HTTPStatus.CONFLICT


class OverloadedError(SemwireError):
    """Too much work is in flight. The same request may succeed later."""

    status = HTTPStatus.TOO_MANY_REQUESTS


class UnavailableError(SemwireError):
    """A service, port or disk that the work needs is not to be had now."""

    status = HTTPStatus.SERVICE_UNAVAILABLE


class FormatError(SemwireError):
    """A stored database or model is damaged, or was written by a newer release."""
