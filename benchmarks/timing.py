"""What the benchmarks share: timing that shrugs off noise, and a row of results."""

import gc
import time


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
