"""The two ways in which work stops on purpose."""


class InputError(Exception):
    """Something the user supplied is wrong; the message names it and is shown without a traceback."""


class Skipped(Exception):
    """The evidence that this work needs is absent. That is a result, not a failed run."""
