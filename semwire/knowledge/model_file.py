"""Arrays and JSON as one checked blob: how every model is stored and sent. Never pickle.

A blob is a safetensors file followed by its SHA-256. The tensor `~json` holds the kind, the format
version and the metadata.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from semwire.errors import FormatError

FORMAT = 1
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def pack(kind: str, arrays: Mapping[str, NDArray[Any]], metadata: Mapping[str, Any]) -> bytes:
    """Return the blob of a model. Equal input gives equal bytes.

    >>> unpack("prior", pack("prior", {"weights": np.ones(2)}, {"epochs": 3}))
    ({'weights': array([1., 1.])}, {'epochs': 3})
    """
    header = json.dumps({"kind": kind, "format": FORMAT, "metadata": metadata}, sort_keys=True)
    # Safetensors writes an array's memory as it lies, so a transposed view must be copied.
    tensors = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    tensors["~json"] = np.frombuffer(header.encode(), np.uint8)
    body = safetensors.numpy.save(tensors)
    return body + hashlib.sha256(body).digest()


def unpack(kind: str, blob: bytes) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
    """Return a blob's arrays and metadata, unless it is damaged, newer or of another kind."""
    body, checksum = blob[:-_CHECKSUM_BYTES], blob[-_CHECKSUM_BYTES:]
    if hashlib.sha256(body).digest() != checksum:
        raise FormatError(f"the stored {kind} is damaged: its checksum does not match")
    try:
        arrays = safetensors.numpy.load(body)
        header = json.loads(arrays.pop("~json").tobytes())
    except (safetensors.SafetensorError, KeyError, ValueError) as error:
        raise FormatError(f"the stored {kind} is damaged: {error}") from error
    if header["format"] > FORMAT:
        raise FormatError(
            f"the stored {kind} has format {header['format']}, but this release reads only up to "
            f"{FORMAT}: upgrade Semwire"
        )
    if header["kind"] != kind:
        raise FormatError(f"expected a {kind}, but found a {header['kind']}")
    return arrays, header["metadata"]
