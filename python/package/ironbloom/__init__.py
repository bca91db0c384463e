"""Bloom filters on a Redis server or cluster, with mirrors in local memory."""

from ._native import Bloom, Fill, Filter, Tls, create, delete, open
from .errors import (
    BadDataError,
    ChangedError,
    Error,
    ExistsError,
    FullError,
    LoginError,
    MissingError,
    NotAFilterError,
    ServerError,
    TimedOutError,
    UnconfirmedError,
    UnreachableError,
)

__all__ = [
    "BadDataError",
    "Bloom",
    "ChangedError",
    "Error",
    "ExistsError",
    "Fill",
    "Filter",
    "FullError",
    "LoginError",
    "MissingError",
    "NotAFilterError",
    "ServerError",
    "TimedOutError",
    "Tls",
    "UnconfirmedError",
    "UnreachableError",
    "create",
    "delete",
    "open",
]
