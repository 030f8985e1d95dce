"""The time and peak memory of one run of the command line."""

import subprocess
import sys
import time
from pathlib import Path

# A child's peak memory starts from its parent's, so a small process stands between.
MONITOR_SCRIPT = (
    "import resource, subprocess as s, sys; s.run(sys.argv[1:], stdout=s.DEVNULL, check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def measure_command(*arguments):
    program, start = Path(sys.executable).with_name("tracklens"), time.perf_counter()
    peak = int(subprocess.check_output([sys.executable, "-c", MONITOR_SCRIPT, program, *arguments]))
    return f"{time.perf_counter() - start:.1f} s, {peak * 1024 / 1e9:.2f} GB"
