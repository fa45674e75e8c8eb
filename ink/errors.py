"""Errors whose messages are shown to users."""


class InputError(ValueError):
    """Input that cannot be used. The message gives the location and the cause, and is shown with no traceback."""


class TooLarge(InputError):
    """An upload with more bytes than the limit."""
