"""Protobuf records, parsed from a list of the fields that are wanted, so that their writer need not be installed."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any


class Schema:
    """Each message's fields by number, as in `{"Record": {2: "repeated bytes keys"}}`. `Record` is the outermost."""

    def __init__(self, messages: Mapping[str, Mapping[int, str]]) -> None:
        self._messages = messages

    def parse(self, data: bytes) -> Any:
        """The record, or None if the bytes are not one."""
        from google.protobuf.message import DecodeError

        try:
            return self._record_class.FromString(data)
        except DecodeError:
            return None

    @cached_property
    def _record_class(self) -> Any:
        from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

        field_type = descriptor_pb2.FieldDescriptorProto
        file = descriptor_pb2.FileDescriptorProto(name="log.proto")
        for name, fields in self._messages.items():
            message = file.message_type.add(name=name)
            for number, declaration in fields.items():
                *repeated, kind, field_name = declaration.split()
                label = field_type.LABEL_REPEATED if repeated else field_type.LABEL_OPTIONAL
                field = message.field.add(name=field_name, number=number, label=label)
                if kind in self._messages:
                    field.type, field.type_name = field_type.TYPE_MESSAGE, f".{kind}"
                else:
                    field.type = getattr(field_type, f"TYPE_{kind.upper()}")
        pool = descriptor_pool.DescriptorPool()
        pool.Add(file)
        return message_factory.GetMessageClass(pool.FindMessageTypeByName("Record"))
