"""The exceptions that carry a message for the user."""

REFUSED = 86
"""The status of a benchmark process whose last line says why the whole command must stop."""


class UserError(Exception):
    """A command cannot run. The message names the cause, and the exit status is 2."""


class Skip(NotImplementedError):
    """A case cannot run here. The message is stored as the reason."""


class Crowded(Skip):
    """A case fits on its device, but not on both sides of a comparison at once."""


class Mistake(Exception):
    """A benchmark is written wrongly. The message says how to mend it, in one line."""


class WrongResult(Exception):
    """A case ran, but its output or its timing cannot be believed."""
