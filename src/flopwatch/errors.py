"""The exceptions that carry a message for the user."""


class UserError(Exception):
    """A command cannot run. The message names the cause, and the exit status is 2."""


class Skip(NotImplementedError):
    """A case cannot run here. The message is stored as the reason."""


class WrongResult(Exception):
    """A case ran, but its output or its timing cannot be believed."""
