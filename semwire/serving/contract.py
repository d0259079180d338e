"""The four services: their default ports, and where proto/ describes each."""

import importlib
from functools import cache
from typing import Literal, NamedTuple

from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor

ServiceName = Literal["transmitter", "channel_proxy", "receiver", "kb_sync"]


class Contract(NamedTuple):
    proto_file: str
    grpc_name: str
    http_port: int
    grpc_port: int


CONTRACTS: dict[ServiceName, Contract] = {
    "transmitter": Contract("transmitter", "Transmitter", 8701, 9701),
    "channel_proxy": Contract("channel_proxy", "ChannelProxy", 8702, 9702),
    "receiver": Contract("receiver", "Receiver", 8703, 9703),
    "kb_sync": Contract("knowledge", "KnowledgeSync", 8704, 9704),
}


@cache
def describe(service: ServiceName) -> ServiceDescriptor:
    contract = CONTRACTS[service]
    stubs = importlib.import_module(f"semwire.v1.{contract.proto_file}_pb2")
    descriptor: ServiceDescriptor = stubs.DESCRIPTOR.services_by_name[contract.grpc_name]
    return descriptor


def describe_method(service: ServiceName, rpc: str) -> MethodDescriptor:
    return describe(service).methods_by_name[rpc]
