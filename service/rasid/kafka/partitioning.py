"""Which partition a key goes to."""

from functools import lru_cache

from aiokafka.partitioner import murmur2

# A dead letter's key can be of any size, and the hash is slow.
_HASHED_BYTES = 2048


def partition_of(key: bytes, partitions: int) -> int:
    """The partition that Kafka's own producer gives a key, if the key is no longer than a source's name can be."""
    return _hash(key[:_HASHED_BYTES]) % partitions


@lru_cache(maxsize=16_384)
def _hash(key: bytes) -> int:
    return int(murmur2(key)) & 0x7FFFFFFF
