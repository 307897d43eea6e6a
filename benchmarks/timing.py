"""What the benchmarks share: timing that shrugs off noise, and a row of results."""

import gc
import statistics
import subprocess
import sys
import time
from typing import NamedTuple


def best_of(repeats, work):
    """The least processor time, in seconds, that `work()` takes."""
    times = []
    for _ in range(repeats):
        gc.collect()
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def in_turns(rounds, *works):
    """The best time of each, taken in turns so that a busy moment slows them all."""
    return [min(times) for times in zip(*([best_of(1, work) for work in works] for _ in range(rounds)), strict=True)]


def report(what, ratio, *, at_least=None, at_most=None):
    """Print a ratio beside its target, and return whether it meets it."""
    met = (at_least is None or ratio >= at_least) and (at_most is None or ratio <= at_most)
    target = f"at least {at_least:g}" if at_least is not None else f"at most {at_most:g}" if at_most is not None else ""
    print(f"{what:<78}{ratio:>9.2f}x  {target}{'' if met else '  MISSED'}".rstrip(), flush=True)
    return met


def against_slow(slow, quick):
    """A run of half a minute has its share of busy moments, so it is set against the mean of the runs around it."""
    before, once, after = ([best_of(1, work) for _ in range(n)] for work, n in ((quick, 5), (slow, 1), (quick, 5)))
    return once[0] / statistics.mean(before + after)


class Process(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def process(*arguments):
    """Run Python, and give the processor time and the peak memory of it and its children."""
    # A child's peak starts from that of the process it was forked from, so a small one stands between.
    done = subprocess.run([sys.executable, "-c", _MEASURE, *arguments], check=True, capture_output=True, text=True)
    output, _, usage = done.stdout.rpartition("\n")
    return Process(*map(float, usage.split()), output)


_MEASURE = """
import resource, subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"\\n{usage.ru_utime + usage.ru_stime} {usage.ru_maxrss / (2**20 if sys.platform == 'darwin' else 1024)}", end="")
"""
