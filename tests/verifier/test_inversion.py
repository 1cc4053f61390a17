"""The inverted randomisation tests, against the tests themselves on shifted data."""

import hashlib
import math
import random
from fractions import Fraction
from itertools import combinations, product

import pytest

import verifier
from tests.verifier.scores import entry, limits
from verifier.numbers.exact import SubsetStream

STEP = Fraction(1, 10**7)  # Less than the distance between any two ends of these tests' data.


def flipped_p(differences, sizes, shift, signs):
    shifted = [difference - size * shift for difference, size in zip(differences, sizes, strict=True)]
    whole = [int(value * shift.denominator) for value in shifted]
    sums = [sum(sign * value for sign, value in zip(each, whole, strict=True)) for each in signs]
    return Fraction(sum(abs(total) >= abs(sum(whole)) for total in sums), len(signs))


def permuted_p(items, shift, subsets):
    """`items` has each value, and whether it is from `b`."""
    values = [int((value if from_b else value - shift) * shift.denominator) for value, from_b in items]
    observed = [index for index, (_, from_b) in enumerate(items) if not from_b]
    total = sum(values)

    def gap(subset):
        inside = sum(values[index] for index in subset)
        return abs(inside * (len(values) - len(subset)) - (total - inside) * len(subset))

    least = gap(observed)
    return Fraction(sum(gap(subset) >= least for subset in subsets), len(subsets))


def assert_turns_at_the_limits(found, p_at, alpha):
    for limit, outwards in zip(limits(found["decisive"]), (-1, 1), strict=True):
        if limit is None:
            assert p_at(Fraction(outwards * 10**6)) > alpha
        else:
            exact = Fraction(limit).limit_denominator(10**5)
            assert p_at(exact) > alpha >= p_at(exact + outwards * STEP)


def scores(rng, n):
    most = rng.choice([1, 5, 300])
    return [rng.randint(0, most) for _ in range(n)]


def test_sign_flip_by_hand():
    """Of 64 subsets, 2 have infinite ends, 2 reach 1 and 32, and K = 3."""
    found = entry([1, 2, 4, 8, 16, 32], [0] * 6)
    assert found["decisive"] == {"low": 1, "high": 32, "level": 0.95}
    assert limits(entry([1, 2, 4, 8, 16, 32], [0] * 6, alpha=4 / 64)["decisive"]) == (1.5, 24)


def test_five_pairs_can_reject_nothing():
    assert limits(entry([1, 2, 4, 8, 16], [0] * 5)["decisive"]) == (None, None)


def test_equal_differences_have_a_decisive_interval_but_no_t_interval():
    found = entry([3] * 8, [1] * 8)
    assert (limits(found), found["reason"], limits(found["decisive"])) == ((None, None), "constant", (2, 2))


@pytest.mark.parametrize("unit", [0.1, 1 / 3, 1e-30, 1e30])
@pytest.mark.parametrize("method", ["sign_flip", "permutation"])
def test_the_limits_are_in_the_unit_of_the_data(method, unit):
    a, b = [5, 3, 4, 4, 1, 5, 2, 4], [1, 3, 0, 2, 2, 1, 0, 1]
    plain = limits(entry(a, b, method=method)["decisive"])
    scaled = limits(entry([unit * x for x in a], [unit * x for x in b], method=method)["decisive"])
    assert [limit / unit for limit in scaled] == pytest.approx(plain, rel=1e-8)


@pytest.mark.parametrize("seed", range(30))
def test_sign_flip_against_every_change_of_sign(seed):
    rng = random.Random(seed)
    n, alpha = rng.randint(1, 9), rng.choice([0.01, 0.05, 0.125, 0.25])
    a, b = scores(rng, n), scores(rng, n)
    differences, signs = [x - y for x, y in zip(a, b, strict=True)], list(product((1, -1), repeat=n))
    found = entry(a, b, alpha=alpha)
    assert_turns_at_the_limits(found, lambda shift: flipped_p(differences, [1] * n, shift, signs), alpha)


@pytest.mark.parametrize("seed", range(20))
def test_whole_tasks_are_flipped_when_cells_are_weighted(seed):
    rng = random.Random(seed)
    sizes = [rng.randint(1, 6) for _ in range(rng.randint(5, 8))]
    tasks = [task for task, size in enumerate(sizes) for _ in range(size)]
    a, b = scores(rng, len(tasks)), scores(rng, len(tasks))
    sums = [0] * len(sizes)
    for task, x, y in zip(tasks, a, b, strict=True):
        sums[task] += x - y
    signs = list(product((1, -1), repeat=len(sizes)))
    found = entry(a, b, tasks=tasks, cluster=True, weight="cell", alpha=0.125)
    assert found["p"] == flipped_p(sums, sizes, Fraction(0), signs)
    assert_turns_at_the_limits(found, lambda shift: flipped_p(sums, sizes, shift, signs), 0.125)


@pytest.mark.parametrize("seed", range(40))
def test_permutation_against_every_regrouping(seed):
    rng = random.Random(seed)
    a, b, alpha = scores(rng, rng.randint(1, 6)), scores(rng, rng.randint(1, 6)), rng.choice([0.0625, 0.25])
    items = [(x, False) for x in a] + [(y, True) for y in b]
    subsets = list(combinations(range(len(items)), len(a)))
    found = entry(a, b, method="permutation", alpha=alpha)
    assert_turns_at_the_limits(found, lambda shift: permuted_p(items, shift, subsets), alpha)


def test_sixteen_pairs_are_still_exact():
    rng = random.Random(16)
    a, b = ([rng.randint(0, 300) for _ in range(16)] for _ in "ab")

    def p_at(shift):
        whole = shift.denominator
        shifted = [x * whole - shift.numerator for x in a]
        return verifier.estimate("sign_flip", a=shifted, b=[y * whole for y in b])["p"]

    assert_turns_at_the_limits(entry(a, b), p_at, 0.05)


@pytest.mark.parametrize("n", [17, 30])
def test_more_pairs_are_flipped_by_the_fixed_stream(n):
    rng = random.Random(n)
    differences = [rng.randint(-100, 300) for _ in range(n)]
    block, signs = b"prereg-harness", [[1] * n]
    for _ in range(9_999):
        block = hashlib.sha256(block).digest()
        signs.append([-1 if int.from_bytes(block) >> index & 1 else 1 for index in range(n)])
    found, ordered = entry(differences, [0] * n), sorted(differences)
    assert_turns_at_the_limits(
        found, lambda shift: flipped_p(ordered, [1] * n, shift, signs), Fraction(1, 20)
    )


@pytest.mark.parametrize("sizes", [(13, 8), (8, 13), (10, 10)])
def test_larger_arms_are_regrouped_by_the_fixed_stream(sizes):
    rng = random.Random(sizes[0])
    a, b = ([rng.randint(0, 40) for _ in range(size)] for size in sizes)
    items = sorted([(x, False) for x in a] + [(y, True) for y in b])
    stream, indices = SubsetStream(len(items)), range(len(items))
    subsets = [[index for index in indices if not items[index][1]]]
    for _ in range(9_999):
        mask = stream.subset(len(a))
        subsets.append([index for index in indices if mask >> index & 1])
    found = entry(a, b, method="permutation")
    assert_turns_at_the_limits(found, lambda shift: permuted_p(items, shift, subsets), Fraction(1, 20))


def test_on_the_log_scale_the_limits_are_ratios():
    found = entry([2, 3, 4, 5, 6, 70], [1] * 6, scale="log")
    assert limits(found["decisive"]) == pytest.approx((2, 70), rel=1e-8)


def test_a_decisive_limit_that_overflows_sets_no_reason():
    found = entry([1e99] * 6, [math.exp(-480), *[1.0] * 5], scale="log")
    assert found["reason"] is None and found["high"] is not None
    assert limits(found["decisive"]) == (pytest.approx(1e99, rel=1e-6), None)
