"""Items as JSON. An item arrives whole, or is refused."""

import json
import math
import re
from collections import Counter
from decimal import Decimal
from typing import Any, NoReturn

from ..errors import InvalidArgumentError

MOST_ITEM_BYTES = 64 * 1024
SURROGATE = re.compile("[\ud800-\udfff]")


def encode_item(item: object) -> str:
    try:
        _check(item, "item")
        text = json.dumps(item, ensure_ascii=False, separators=(",", ":"))
    except RecursionError:
        raise InvalidArgumentError("an item must be a JSON value, and one contains itself or is too deep") from None
    except ValueError as error:
        raise InvalidArgumentError(f"an item must be a JSON value: {error}") from None
    if (size := len(text.encode())) > MOST_ITEM_BYTES:
        raise InvalidArgumentError(f"an item has at most {MOST_ITEM_BYTES} bytes as JSON, and one has {size}")
    return text


def decode_item(text: str) -> Any:
    try:
        return json.loads(
            text, parse_int=_to_int, parse_float=_to_float, parse_constant=_refuse_constant, object_pairs_hook=_to_dict
        )
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise InvalidArgumentError(f"the item cannot be read exactly: {error}") from None


def _check(value: object, place: str) -> None:
    if isinstance(value, dict):
        for key, each in value.items():
            if not isinstance(key, str):
                raise ValueError(f"{place} has the key {key!r}, which is not a string")
            _check(key, f"a key of {place}")
            _check(each, f"{place}[{key!r}]")
    elif isinstance(value, list | tuple):
        for index, each in enumerate(value):
            _check(each, f"{place}[{index}]")
    elif isinstance(value, str):
        if SURROGATE.search(value):
            raise ValueError(f"{place} has a surrogate, so it is not Unicode text")
    elif isinstance(value, float):
        if not math.isfinite(value):
            raise ValueError(f"{place} is {value}")
    elif value is not None and not isinstance(value, int):
        raise ValueError(f"{place} is of type {type(value).__name__}")


def _to_int(digits: str) -> int:
    # `int` refuses long text.
    return int(Decimal(digits))


def _to_float(text: str) -> float:
    number, exact = float(text), Decimal(text)
    # Some writers give a float more digits than it needs, such as 0.10000000000000001.
    as_long = f"{number:.{len(exact.as_tuple().digits) - 1}e}"
    if exact not in (Decimal(repr(number)), Decimal(as_long)):
        raise ValueError(f"a float would round {text} to {number}")
    return number


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def _to_dict(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError(f"the key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} is repeated")
    return fields
