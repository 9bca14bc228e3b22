"""Z4 codes, also named after Kerdock: the top bit of a shift register that counts modulo 4.

With u from the Hensel lift of a primitive polynomial of degree n, the register makes (−1)ᵗ u(t), whose period is
2 (2ⁿ − 1). There are 2ⁿ⁻¹ codes. None is balanced.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from spreadsearch.codes.constructions.base import Construction, Integers, Parameters
from spreadsearch.codes.constructions.register_sums import OneState, check_degree, digits_of, full_degree, obeys
from spreadsearch.codes.family import Family
from spreadsearch.codes.polynomials import Delays
from spreadsearch.codes.registers import as_chips, as_delays, m_sequence, primitive_delays
from spreadsearch.errors import InputError

Digits = NDArray[np.uint8]  # modulo 4, which wrapping at 256 keeps


class Z4(Construction):
    """The register is v(t) = Σ weights[d − 1] · v(t − d) mod 4. Member i starts with 1, then twice each bit of i."""

    name = family = "z4"
    rule = "2 (2^n − 1) for n from 3"
    Row = OneState

    weights: tuple[int, ...]

    @classmethod
    def exists(cls, length: int) -> bool:
        return length % 2 == 0 and full_degree(length // 2) >= 3

    @classmethod
    def variants(cls, length: int) -> Sequence[Self]:
        return [cls(length=length, weights=_lifted(taps)) for taps in primitive_delays(full_degree(length // 2))]

    @classmethod
    def with_delays(cls, length: int, delays: Sequence[Delays]) -> Self:
        cls.check_length(length)
        if len(delays) != 1:
            raise InputError("z4 takes one register: give --delays once, as in --delays 2,5")
        check_degree(delays, full_degree(length // 2), length)
        m_sequence(delays[0])  # it must be primitive
        return cls(length=length, weights=_lifted(as_delays(delays[0])))

    @classmethod
    def length_of_degree(cls, degree: int) -> int:
        return 2 * super().length_of_degree(degree)

    def check(self) -> None:
        if self.weights != (lifted := self.with_delays(self.length, [self.taps]).weights):
            raise InputError(
                f"these weights make no Z4 family: those of the delays {list(self.taps)} are {list(lifted)}"
            )

    @property
    def taps(self) -> Delays:
        """Of the binary register that the low bits follow."""
        return tuple(delay for delay, weight in enumerate(self.weights, 1) if weight % 2)

    @property
    def count(self) -> int:
        return 1 << len(self.weights) - 1

    @property
    def description(self) -> str:
        return f"Z4 codes of {list(self.taps)}"

    def parents(self, members: Integers) -> Family:
        return as_chips(self._run(self._states(members)) >> 1)

    def parameters(self, member: int, point: int) -> Parameters:
        digits = self._run(self._states(np.array([member])))[0]
        return {"state": "".join(map(str, digits.take(point + np.arange(len(self.weights)), mode="wrap")))}

    def code(self, row: Any) -> NDArray[np.int8]:
        state = digits_of(row.state)
        if len(state) != len(self.weights) or min(state) < 0:
            raise InputError(f"state must be {len(self.weights)} digits from 0 to 3, not {row.state!r:.40}")
        return as_chips(self._run(np.array([state], np.uint8))[0] >> 1)

    def makes(self, code: NDArray[np.int8]) -> bool:
        """Half a period on, v has become −v, whose top bit differs from v's by the low bit."""
        return obeys(code[: self.length // 2] * code[self.length // 2 :], [self.taps])

    def _states(self, members: Integers) -> Digits:
        states = (2 * (members[:, None] >> np.arange(len(self.weights))[::-1] & 1)).astype(np.uint8)
        states[:, 0] = 1
        return states

    def _run(self, states: Digits) -> Digits:
        digits = np.zeros((len(states), self.length), np.uint8)
        for stage, response in zip(states.T, _responses(self.weights, self.length), strict=True):
            digits += stage[:, None] * response
        return np.asarray(digits & 3, np.uint8)


@lru_cache(maxsize=8)
def _responses(weights: tuple[int, ...], length: int) -> Digits:
    """The register is linear. Row j is its output from the state with a single 1, at place j."""
    last = [0] * (len(weights) - 1) + [1]
    used = [(delay, weight) for delay, weight in enumerate(weights, 1) if weight]
    for _ in range(length):
        last.append(sum(weight * last[-delay] for delay, weight in used) % 4)
    rows = [np.array(last, np.uint8)]
    for weight in weights[:-1]:  # one step on, a row also has a digit in the last stage: take that out
        rows.append(np.roll(rows[-1], -1) + np.uint8(-weight % 4) * rows[0])
    return np.array(rows[::-1])[:, :length]


def _lifted(taps: Delays) -> tuple[int, ...]:
    """Graeffe's method gives the lift F from F(x²) = f(x) f(−x) mod 4. The register's polynomial is F(−x)."""
    binary, signs = np.zeros(taps[-1] + 1, np.int64), (-1) ** np.arange(taps[-1] + 1)
    binary[[0, *taps]] = 1
    return tuple((-signs * np.convolve(binary, signs * binary)[::2] % 4)[1:].tolist())
