"""What can go wrong. Bad arguments raise TypeError or ValueError, and files OSError."""


class Error(Exception):
    """The filter has no answer. No message holds a password."""


class UnreachableError(Error, ConnectionError):
    """The server could not be reached, or the connection broke. An add may have gone in."""


class TimedOutError(UnreachableError, TimeoutError):
    """The server did not answer in time. An add may have gone in."""


class LoginError(Error):
    """The server refused the user and the password, or wants them."""


class ServerError(Error):
    """The server replied with an error, such as NOPERM or OOM."""


class MissingError(Error):
    """The filter, or one of its shards, does not exist."""


class NotAFilterError(Error):
    """The key holds something other than a Bloom filter."""


class ExistsError(Error):
    """The key is taken."""


class UnconfirmedError(Error):
    """The filter may lack items. Ask the source of truth, and fill the filter again."""


class ChangedError(Error):
    """The filter was replaced or reloaded during the call. Try again."""


class FullError(Error):
    """A local filter has no room, and cannot grow."""


class BadDataError(Error):
    """A file or a download is damaged, or is not of a Bloom filter that this version reads."""
