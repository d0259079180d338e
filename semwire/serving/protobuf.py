"""Between pydantic models and protobuf messages that have the same field names.

A field that protobuf can tell is unset takes the model's default. Two messages exist only because
protobuf has no null and no list of lists, so each stands for its one field: Slot and Pair.
Each descriptor is read once, which makes this several times faster than `json_format`.
"""

from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from pydantic import BaseModel

Model = TypeVar("Model", bound=BaseModel)
Conversion = Callable[[Any], Any]


def _name_in(slot: Any) -> str | None:
    return slot.name or ("" if slot.HasField("name") else None)


_UNWRAP: dict[str, Conversion] = {
    "semwire.v1.Slot": _name_in,
    "semwire.v1.Pair": lambda pair: tuple(map(_name_in, pair.entities)),
}
_WRAP: dict[str, Conversion] = {
    "semwire.v1.Slot": lambda name: {"name": name},
    "semwire.v1.Pair": lambda names: {"entities": [{"name": name} for name in names]},
}


def to_model(message: Message, model: type[Model]) -> Model:
    return model.model_validate(_reader(message.DESCRIPTOR)(message))


def to_message(body: BaseModel, descriptor: Descriptor) -> Message:
    return GetMessageClass(descriptor)(**_writer(descriptor)(body.model_dump()))


@cache
def _reader(descriptor: Descriptor) -> Conversion:
    """Make the function from a message to plain dictionaries and lists."""
    if descriptor.full_name in _UNWRAP:
        return _UNWRAP[descriptor.full_name]
    fields = [(field.name, field.has_presence, _getter(field)) for field in descriptor.fields]
    return lambda message: {
        name: get(message)
        for name, optional, get in fields
        if not optional or message.HasField(name)
    }


def _getter(field: FieldDescriptor) -> Conversion:
    get = attrgetter(field.name)
    if field.message_type is None:
        return (lambda message: get(message)[:]) if field.is_repeated else get
    read = _each(field, _reader(field.message_type))
    return lambda message: read(get(message))


@cache
def _writer(descriptor: Descriptor) -> Conversion:
    """Make the function from a dumped model to the arguments of a message's constructor."""
    if descriptor.full_name in _WRAP:
        return _WRAP[descriptor.full_name]
    nested = [
        (field.name, _each(field, _writer(field.message_type)))
        for field in descriptor.fields
        if field.message_type is not None
    ]

    def write(values: dict[str, Any]) -> dict[str, Any]:
        for name, write_nested in nested:
            if values.get(name) is not None:
                values[name] = write_nested(values[name])
        return values

    return write


def _each(field: FieldDescriptor, convert: Conversion) -> Conversion:
    return (lambda values: list(map(convert, values))) if field.is_repeated else convert
