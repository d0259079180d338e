"""Between pydantic models and protobuf messages that have the same field names.

A field holds a scalar, a list of scalars or a list of messages. One that protobuf can tell is unset
takes the model's default. Slot and Pair exist only because protobuf has no null and no list of
lists, so each stands for its one field.

Each descriptor is read once, which makes this several times faster than `json_format`.
"""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, TypeVar

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from pydantic import BaseModel

Model = TypeVar("Model", bound=BaseModel)
Conversion = Callable[[Any], Any]

_SLOT, _PAIR = "semwire.v1.Slot", "semwire.v1.Pair"


def to_model(message: Message, model: type[Model]) -> Model:
    return model.model_validate(_reader(message.DESCRIPTOR)(message))


def to_message(body: BaseModel, descriptor: Descriptor) -> Message:
    return GetMessageClass(descriptor)(**_writer(descriptor)(body))


@cache
def _reader(descriptor: Descriptor) -> Conversion:
    """Make the function from a message to plain dictionaries and lists."""
    if descriptor.full_name == _PAIR:
        return lambda pair: _read_slots(pair.entities)
    optional = [field.name for field in descriptor.fields if field.has_presence]
    names = [field.name for field in descriptor.fields]
    lists = [(field.name, _list_reader(field)) for field in descriptor.fields if field.is_repeated]

    def read(message: Message) -> dict[str, Any]:
        values = {name: getattr(message, name) for name in names}
        for name in optional:
            if not message.HasField(name):
                del values[name]
        for name, read_list in lists:
            values[name] = read_list(values[name]) if values[name] else []
        return values

    return read


def _list_reader(field: FieldDescriptor) -> Conversion:
    if field.message_type is None:
        return lambda scalars: scalars[:]
    if field.message_type.full_name == _SLOT:
        return _read_slots
    read = _reader(field.message_type)
    return lambda messages: list(map(read, messages[:]))


def _read_slots(slots: Any) -> list[str | None]:
    return [slot.name or ("" if slot.HasField("name") else None) for slot in slots[:]]


@cache
def _writer(descriptor: Descriptor) -> Conversion:
    """Make the function from a model to the arguments of its message's constructor."""
    if descriptor.full_name == _PAIR:
        return lambda pair: {"entities": _write_slots(pair)}
    lists = [
        (field.name, _list_writer(field.message_type))
        for field in descriptor.fields
        if field.message_type
    ]

    def write(body: BaseModel) -> dict[str, Any]:
        values = vars(body).copy()
        for name, write_list in lists:
            values[name] = write_list(values[name]) if values[name] else None
        return values

    return write


def _list_writer(descriptor: Descriptor) -> Conversion:
    if descriptor.full_name == _SLOT:
        return _write_slots
    write = _writer(descriptor)
    return lambda bodies: list(map(write, bodies))


def _write_slots(names: Iterable[str | None]) -> list[dict[str, str | None]]:
    return [{"name": name} for name in names]
