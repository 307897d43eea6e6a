import math
import random

import numpy as np
import pytest

from docsifier.tools.bisect import first_change
from docsifier.tools.numbers import CannotRunError, Tolerances, isolated, seeded


@pytest.mark.parametrize("seed", range(40))
def test_the_search_gives_the_narrowest_range_that_holds_the_change(seed):
    rng = random.Random(seed)
    count = rng.randrange(2, 200)
    change = rng.randrange(1, count)
    broken = set(rng.sample(range(1, count - 1), min(count - 2, rng.choice([0, 0, 5, 60]))))
    asked = []

    def differs(position):
        asked.append(position)
        return None if position in broken else position >= change

    last_good = max(each for each in range(change) if each not in broken)
    first_bad = min(each for each in range(change, count) if each not in broken)
    assert first_change(count, differs) == range(last_good + 1, first_bad + 1)
    assert len(set(asked)) == len(asked)
    assert broken or len(asked) <= math.ceil(math.log2(count)) + 1


def test_nothing_is_found_if_the_last_that_can_be_tested_agrees():
    assert first_change(9, lambda position: None if position > 5 else False) is None
    assert first_change(9, lambda position: None) is None


def arrays(values, dtype="float32"):
    return {f"result 0:{dtype}": np.array(values)}


@pytest.mark.parametrize(
    ("actual", "expected", "dtype", "agree"),
    [
        ([math.nan, math.inf, 1], [math.nan, math.inf, 1.00001], "float32", True),
        ([math.nan, 1], [0, 1], "float32", False),
        ([-math.inf], [math.inf], "float32", False),
        ([math.inf, 2], [math.inf, 1], "float32", False),
        ([1.005], [1], "float32", False),
        ([1.005], [1], "float16", True),
        ([1e-9], [2e-9], "float32", False),
        ([2**60 + 1], [2**60], "int64", False),
        ([1, 1], [1], "int64", False),
        (1.5, 1.0, "float64", False),
    ],
)
def test_results_are_compared_by_their_dtype(actual, expected, dtype, agree):
    assert (Tolerances().difference(arrays(actual, dtype), arrays(expected, dtype)) is None) == agree


def test_a_tolerance_is_for_one_dtype_or_for_all_floats():
    loose = Tolerances({"": 0.5, "float16": 0})
    assert loose.difference(arrays([1.2]), arrays([1.0])) is None
    assert "at [0] it is 1.2, and not 1" in loose.difference(arrays([1.2], "float16"), arrays([1.0], "float16"))
    assert loose.difference(arrays([5], "int8"), arrays([4], "int8"))


def test_inputs_are_the_same_each_time_unless_they_are_given():
    arguments = [{"name": name, "dtype": "float32", "shape": [3]} for name in "ab"]
    (a, b), again = seeded(arguments, {}, "f"), seeded(arguments, {"b": np.ones(3)}, "f")
    assert (a == again[0]).all() and (a != b).all()
    assert again[1].tolist() == [1, 1, 1] and again[1].dtype == "float32"


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_call_that_kills_its_process_cannot_be_run():
    os = pytest.importorskip("posix")
    with pytest.raises(CannotRunError, match="SIGKILL"):
        isolated(lambda: os.kill(os.getpid(), 9))
