import json
import math
import random
import re
import struct
from decimal import Decimal

import pytest

import tenure
from tenure._jobs.codec import decode_item, encode_item

cycle = []
cycle.append(cycle)


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ({"ids": {1}}, "item['ids'] is of type set"),
        ([{1: "a"}], "item[0] has the key 1"),
        ({None: 1}, "item has the key None"),
        ({"a": [0, math.nan]}, "item['a'][1] is nan"),
        ([-math.inf], "item[0] is -inf"),
        (["\udce9"], "item[0] has a surrogate"),
        ({"\udce9": 1}, "a key of item has a surrogate"),
        ([Decimal(1)], "item[0] is of type Decimal"),
        (cycle, "contains itself"),
    ],
)
def test_an_item_that_json_would_change_is_refused(client, item, message):
    with pytest.raises(tenure.InvalidArgumentError, match=re.escape(message)):
        client.job("j").trigger(items=[item])


def test_numbers_arrive_exactly():
    chance = random.Random(1)
    floats = filter(math.isfinite, (struct.unpack("d", chance.randbytes(8))[0] for _ in range(2000)))
    for number in floats:
        assert decode_item(encode_item(number)) == decode_item(f"{number:.17e}") == number
    assert decode_item("[1234567890123456789, 1.50, 0.0, 4.9E-324]") == [1234567890123456789, 1.5, 0, 5e-324]
    assert decode_item("1" + "0" * 5000) == 10**5000
    assert json.loads(encode_item({"row": (1, "é😀", None)})) == {"row": [1, "é😀", None]}


@pytest.mark.parametrize(
    "text", ["1e400", "1e-400", "9007199254740993.0", "0.1234567890123456789012", "NaN", '{"a":1,"a":2}', "{"]
)
def test_text_that_cannot_be_read_exactly_is_refused(text):
    with pytest.raises(tenure.InvalidArgumentError, match="cannot be read exactly"):
        decode_item(text)
