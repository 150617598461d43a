class Error(Exception):
    """A tape that cannot be read, or a command that failed. The message names the cause."""


class NotStored(Error):
    """The tape has no bytes for this buffer. The message says how to record them."""
