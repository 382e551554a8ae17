"""The ways in which work stops on purpose."""


class InputError(Exception):
    """Something the user supplied is wrong; the message names it and is shown without a traceback."""


class UsageError(InputError):
    """A command was mistyped, so no run began."""


class Skipped(Exception):
    """The evidence that this work needs is absent. That is a result, not a failed run."""


class Undeclared(Exception):
    """A step reached for a table that the graph does not show it reading."""


class NoEvidence(InputError):
    """The folder has nothing for the day."""
