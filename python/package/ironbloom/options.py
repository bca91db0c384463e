"""The keywords that describe a new filter, beside its capacity and its error rate."""

from typing import Literal, TypedDict


class LocalOptions(TypedDict, total=False):
    """As BF.RESERVE's options of the same names."""

    expansion: int
    window: int | None
    norenew: bool
    seed: str | bytes | None
    layout: Literal["native", "redisbloom"]


class Options(LocalOptions, total=False):
    """A filter on a server may also be spread over so many keys."""

    shards: int
