"""Imported once by the fork server, so that each job starts with its libraries loaded.

Nothing here may run a computation: a fork after OpenMP or a thread pool has started can hang.
"""

from contextlib import suppress

# A failure here would kill the fork server. The job repeats the import, and reports the cause.
with suppress(Exception):
    import kmedoids  # noqa: F401
    import openTSNE  # noqa: F401
    import scipy.cluster.hierarchy
    import scipy.io  # noqa: F401
    from numba.core.registry import cpu_target

    import app.analyses.warmup
    import app.jobs.worker  # noqa: F401
    from clustering.analyses.registry import ANALYSES, load_implementation

    for name in ANALYSES:
        load_implementation(name)

    # numba otherwise builds its tables of operations at the first call in each process.
    cpu_target.target_context.refresh()
