from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class NextRequest(_message.Message):
    __slots__ = ("name", "count", "idle", "seed", "block")
    class Seed(_message.Message):
        __slots__ = ("highest", "token")
        HIGHEST_FIELD_NUMBER: _ClassVar[int]
        TOKEN_FIELD_NUMBER: _ClassVar[int]
        highest: int
        token: int
        def __init__(self, highest: _Optional[int] = ..., token: _Optional[int] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    IDLE_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    BLOCK_FIELD_NUMBER: _ClassVar[int]
    name: str
    count: int
    idle: _duration_pb2.Duration
    seed: NextRequest.Seed
    block: bool
    def __init__(self, name: _Optional[str] = ..., count: _Optional[int] = ..., idle: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., seed: _Optional[_Union[NextRequest.Seed, _Mapping]] = ..., block: bool = ...) -> None: ...

class NextResponse(_message.Message):
    __slots__ = ("first", "seed_lock")
    FIRST_FIELD_NUMBER: _ClassVar[int]
    SEED_LOCK_FIELD_NUMBER: _ClassVar[int]
    first: int
    seed_lock: str
    def __init__(self, first: _Optional[int] = ..., seed_lock: _Optional[str] = ...) -> None: ...
