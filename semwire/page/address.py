"""Where the page is."""

from pathlib import Path
from urllib.parse import quote

from semwire.client import Client
from semwire.home import Home
from semwire.serving.contract import CONTRACTS
from semwire.serving.endpoints import Endpoints

PAGE_PATH = "/page"


def page_address(home: Path, origin: str | None = None) -> str:
    """Return the address, with the token in its fragment, once the receiver has answered.

    `origin` is where a browser reaches the receiver. By default it is what `semwire up` wrote in
    the home, or else the receiver's usual port on this machine, where compose publishes it.
    """
    with Client(home) as client:
        client.knowledge("receiver")
        settings = client.settings
    if origin is None and Home(home).endpoints.exists():
        origin = Endpoints.read(home).receiver.http
    elif origin is None:
        scheme = "https" if settings.trusted_certificates else "http"
        origin = f"{scheme}://127.0.0.1:{CONTRACTS['receiver'].http_port}"
    return f"{origin.rstrip('/')}{PAGE_PATH}/#token={quote(settings.bearer_token, safe='')}"
