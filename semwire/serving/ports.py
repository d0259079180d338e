"""Ports to listen on."""

import os
import socket

from semwire.errors import UnavailableError


def listen(host: str, port: int) -> socket.socket:
    """Return a listening socket, or raise an error that names the port and what is wrong."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise UnavailableError(f"cannot listen on port {port} of {host}: {cause}") from error


def address(host: str, port: int) -> str:
    """
    >>> address("127.0.0.1", 8701), address("::1", 8701)
    ('127.0.0.1:8701', '[::1]:8701')
    """
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def free_port() -> int:
    """Find a port for a server to take soon.

    It is left in TIME_WAIT, where a server may bind it but the system hands it to no one else.
    """
    with listen("127.0.0.1", 0) as listener:
        port: int = listener.getsockname()[1]
        with socket.create_connection(("127.0.0.1", port)):
            listener.accept()[0].close()
    return port
