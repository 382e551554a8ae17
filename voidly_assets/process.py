"""The memory and threads of a process that runs the pipeline."""

import atexit
import ctypes
import gc
import os
import platform


def tune_for_the_pipeline() -> None:
    """Call it before NumPy is imported."""
    # The libraries are millions of objects, which by default are searched for cycles over and over.
    gc.set_threshold(100_000)
    # And once more on the way out, for over a second.
    atexit.register(gc.freeze)
    # Idle threads would spin, on the core that another fit or step needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    # Arrow then reuses what NumPy has freed.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def release_unused() -> None:
    """Arrow and the C library keep what a step has freed, which the other process could use."""
    import pyarrow as pa

    pa.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
