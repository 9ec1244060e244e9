from collections.abc import AsyncGenerator, AsyncIterable, Iterable, Mapping
from typing import Any

from .codec import encode_item

CHUNK_ITEMS = 1000
CHUNK_BYTES = 256 * 1024


def is_list(value: object) -> bool:
    """A string or a dict is none, though it can be iterated."""
    return isinstance(value, Iterable | AsyncIterable) and not isinstance(value, str | bytes | bytearray | Mapping)


async def chunks_of(items: Any) -> AsyncGenerator[list[str], None]:
    """The list in pieces that each fit a call. Only one is in memory at a time."""
    chunk: list[str] = []
    size = 0
    async for item in _each(items) if isinstance(items, Iterable) else items:
        chunk.append(encode_item(item))
        size += len(chunk[-1].encode())
        if len(chunk) >= CHUNK_ITEMS or size >= CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


async def _each(items: Iterable[object]) -> AsyncGenerator[object, None]:
    for item in items:
        yield item
