"""A kill in this process, at a chosen write."""

import contextlib
import os
from pathlib import Path
from unittest.mock import patch


class Killed(BaseException):
    pass


@contextlib.contextmanager
def killed_at(write):
    """From that rename or sync on, nothing reaches the disk, not even a handler's tidying up."""
    writes = iter(range(write))

    def unless_dead(act, counts=True):
        def guarded(*arguments, **options):
            nonlocal write
            if write < 0 or (counts and next(writes, None) is None):
                write = -1
                raise Killed
            return act(*arguments, **options)

        return guarded

    with (
        patch.object(Path, "replace", unless_dead(Path.replace)),
        patch.object(Path, "unlink", unless_dead(Path.unlink, counts=False)),
        patch.object(os, "fsync", unless_dead(os.fsync)),
        contextlib.suppress(Killed),
    ):
        yield
