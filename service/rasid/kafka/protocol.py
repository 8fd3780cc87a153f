"""Two requests of Kafka's protocol that aiokafka lacks. See https://kafka.apache.org/protocol."""

from io import BytesIO
from typing import Any

from aiokafka.protocol.api import Request, RequestStruct, Response
from aiokafka.protocol.types import Array, Boolean, CompactArray, CompactString, Int16, Int32, Int64, Schema, String

NO_TOPIC_ID = bytes(16)
_ANY_EPOCH = _CONSUMER = -1
_NAME, _COMPACT_NAME = String("utf-8"), CompactString("utf-8")


class _Uuid:
    @classmethod
    def encode(cls, value: bytes) -> bytes:
        return value

    @classmethod
    def decode(cls, data: BytesIO) -> bytes:
        return data.read(len(NO_TOPIC_ID))


class _MetadataResponse(Response):  # type: ignore[misc]
    """It is about one topic, and is read no further than that topic's id."""

    API_KEY, API_VERSION = 3, 10
    SCHEMA = Schema(
        ("throttle_time_ms", Int32),
        (
            "brokers",
            CompactArray(
                ("id", Int32), ("host", _COMPACT_NAME), ("port", Int32), ("rack", _COMPACT_NAME), tagged_fields=()
            ),
        ),
        ("cluster_id", _COMPACT_NAME),
        ("controller_id", Int32),
        ("topics", CompactArray(("error_code", Int16), ("name", _COMPACT_NAME), ("id", _Uuid))),
    )


class _MetadataRequest(RequestStruct):  # type: ignore[misc]
    API_KEY, API_VERSION = 3, 10
    RESPONSE_TYPE = _MetadataResponse
    SCHEMA = Schema(
        ("topics", CompactArray(("id", _Uuid), ("name", _COMPACT_NAME), tagged_fields=())),
        ("allow_auto_topic_creation", Boolean),
        ("include_cluster_authorized_operations", Boolean),
        ("include_topic_authorized_operations", Boolean),
        tagged_fields=(),
    )


class TopicIdRequest(Request[_MetadataRequest]):  # type: ignore[misc]
    """Metadata, in the first version that gives a topic's id (Kafka 2.8)."""

    API_KEY = 3

    def __init__(self, topic: str) -> None:
        self._topic = topic

    def build(self, request_struct_class: Any) -> Any:
        return request_struct_class([(NO_TOPIC_ID, self._topic)], False, False, False)


class _EpochResponse(Response):  # type: ignore[misc]
    API_KEY, API_VERSION = 23, 3
    _PARTITIONS = Array(("error_code", Int16), ("partition", Int32), ("leader_epoch", Int32), ("end_offset", Int64))
    SCHEMA = Schema(("throttle_time_ms", Int32), ("topics", Array(("topic", _NAME), ("partitions", _PARTITIONS))))


class _EpochRequest(RequestStruct):  # type: ignore[misc]
    API_KEY, API_VERSION = 23, 3
    RESPONSE_TYPE = _EpochResponse
    _PARTITIONS = Array(("partition", Int32), ("current_leader_epoch", Int32), ("leader_epoch", Int32))
    SCHEMA = Schema(("replica_id", Int32), ("topics", Array(("topic", _NAME), ("partitions", _PARTITIONS))))


class EpochEndRequest(Request[_EpochRequest]):  # type: ignore[misc]
    """OffsetForLeaderEpoch (KIP-320): where the records of a leader epoch end in the present leader's log."""

    API_KEY = 23

    def __init__(self, topic: str, partition: int, epoch: int) -> None:
        self._topics = [(topic, [(partition, _ANY_EPOCH, epoch)])]

    def build(self, request_struct_class: Any) -> Any:
        return request_struct_class(_CONSUMER, self._topics)
