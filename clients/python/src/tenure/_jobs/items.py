import json
from collections.abc import AsyncGenerator, AsyncIterable, Iterable, Mapping
from typing import Any

from ..errors import InvalidArgumentError

MOST_ITEM_BYTES = 64 * 1024
CHUNK_ITEMS = 1000
CHUNK_BYTES = 256 * 1024


def encode_item(item: object) -> str:
    try:
        text = json.dumps(item, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except (TypeError, ValueError) as error:
        raise InvalidArgumentError(f"an item must be a JSON value: {error}") from None
    # A lone surrogate becomes its JSON escape.
    encoded = text.encode(errors="backslashreplace")
    if len(encoded) > MOST_ITEM_BYTES:
        raise InvalidArgumentError(f"an item has at most {MOST_ITEM_BYTES} bytes as JSON, and one has {len(encoded)}")
    return encoded.decode()


def is_list(value: object) -> bool:
    """A string or a dict is none, though it can be iterated."""
    return isinstance(value, Iterable | AsyncIterable) and not isinstance(value, str | bytes | Mapping)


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
