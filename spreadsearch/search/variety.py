"""No design repeats a code up to shift or inversion: whether a size allows that, and replacing codes that do."""

from functools import lru_cache

import numpy as np

from spreadsearch.codes.family import Family
from spreadsearch.codes.repeats import repeats
from spreadsearch.errors import InputError
from spreadsearch.metrics.problem import Problem

LONGEST_COUNTED = 22  # at 23 chips, balanced codes with the least lag 1 already outnumber the largest family
DRAWS = 100


def check_variety(problem: Problem) -> None:
    """Refuse a size that cannot be filled with different codes."""
    if _crowded(problem) and (count := len(_free_codes(problem))) < problem.size:
        which = "that meet the constraints" if problem.constraints else "in all"
        raise InputError(
            f"there are only {count} different codes of {problem.length} chips {which}"
            f"{', beside the kept ones' * bool(len(problem.kept))}, as shifts and inverses count as one: "
            f"ask for fewer than {problem.size} codes, or longer ones"
        )


def random_codes(random: np.random.Generator, size: int, length: int) -> Family:
    return np.asarray(1 - 2 * random.integers(0, 2, (size, length), np.int8))


def admissible(problem: Problem, family: Family, random: np.random.Generator) -> Family:
    """`family` if it is fit to give to a user. Otherwise its codes are repaired, and repeats drawn afresh."""
    from spreadsearch.search.repair import repaired

    for _ in range(DRAWS):
        family = repaired(problem, family, random)
        later = [index for _, index in repeats(family, problem.kept)]
        if not later:
            return family
        if _crowded(problem):
            spare = _unlike(_free_codes(problem), family)
            family[later] = spare[random.choice(len(spare), len(later), replace=False)]
        else:
            family[later] = random_codes(random, len(later), problem.length)
    raise InputError(f"{problem.size} different codes that meet the constraints were not found: ask for fewer")


def _crowded(problem: Problem) -> bool:
    """Whether the family may take more than a small share of the codes that exist. Constraints leave over 1 in 32."""
    length = problem.length
    return length <= LONGEST_COUNTED and 128 * length * (problem.size + len(problem.kept)) > 2**length


@lru_cache(maxsize=4)
def _free_codes(problem: Problem) -> Family:
    """One of each class of codes that meets the constraints and is not a kept one's."""
    length = problem.length
    words = np.arange(1 << length, dtype=np.uint32)
    if not problem.objective.constraints:  # the built-in ones hold for all of a class or none, so one code is enough
        words = np.flatnonzero(_classes(words[: len(words) // 2], length) == words[: len(words) // 2]).astype(np.uint32)
    codes = 1 - 2 * np.unpackbits(words[:, None].view(np.uint8), 1, length, "little").view(np.int8)
    fitting = problem.violation(codes) == 0
    _, firsts = np.unique(_classes(words[fitting], length), return_index=True)
    return _unlike(codes[fitting][firsts], problem.kept)


def _unlike(codes: Family, others: Family) -> Family:
    length = codes.shape[1]
    own, taken = (
        _classes(((each < 0) @ (1 << np.arange(length))).astype(np.uint32), length) for each in (codes, others)
    )
    return codes[~np.isin(own, taken)]


def _classes(words: np.typing.NDArray[np.uint32], length: int) -> np.typing.NDArray[np.uint32]:
    """The least of each word's shifts and their inverses."""
    mask, least = np.uint32((1 << length) - 1), words
    for _ in range(length):
        words = np.asarray((words << 1 | words >> (length - 1)) & mask, np.uint32)
        least = np.minimum(least, np.minimum(words, words ^ mask))
    return least
