"""Rates and paired differences, with their 95% intervals."""

from dataclasses import dataclass
from math import erfc, exp, fsum, lgamma, log, sqrt
from typing import NamedTuple

Z_95 = 1.959964


class Rate(NamedTuple):
    numerator: int
    denominator: int
    low: float
    high: float

    @property
    def value(self) -> float:
        return self.numerator / self.denominator

    def to_json(self) -> dict[str, object]:
        return {
            "value": round(self.value, 6),
            "numerator": self.numerator,
            "denominator": self.denominator,
            "ci95": [round(self.low, 6), round(self.high, 6)],
        }

    def __str__(self) -> str:
        counts = f"{self.numerator}/{self.denominator}"
        return f"{self.value:.1%} ({counts}; {100 * self.low:.0f}-{self.high:.0%})"


def wilson(numerator: int, denominator: int, effective_size: float | None = None) -> Rate:
    """Wilson's interval. Clustered trials count as `effective_size` independent ones."""
    size, share = effective_size or denominator, numerator / denominator
    centre = share + Z_95**2 / (2 * size)
    spread = Z_95 * sqrt(share * (1 - share) / size + Z_95**2 / (4 * size**2))
    scale = 1 + Z_95**2 / size
    low, high = (centre - spread) / scale, (centre + spread) / scale
    return Rate(numerator, denominator, max(low, 0.0), min(high, 1.0))


@dataclass
class Clusters:
    """Running sums over clusters of trials, such as the attempts at each task."""

    count: int = 0
    hits: int = 0
    trials: int = 0
    _hits_squared: int = 0
    _products: int = 0
    _trials_squared: int = 0

    def add(self, hits: int, trials: int) -> None:
        if trials:
            self.count += 1
            self.hits += hits
            self.trials += trials
            self._hits_squared += hits * hits
            self._products += hits * trials
            self._trials_squared += trials * trials

    def with_misses(self, other: "Clusters") -> "Clusters":
        """These hits among all of `other`'s trials: clusters never added here have none."""
        return Clusters(
            other.count,
            self.hits,
            other.trials,
            self._hits_squared,
            self._products,
            other._trials_squared,
        )

    def rate(self) -> Rate:
        return wilson(self.hits, self.trials, self._effective_size())

    def _effective_size(self) -> float:
        """As many independent trials as would vary as much as these clusters do."""
        hits, trials = self.hits, self.trials
        # What is left if the trials of a cluster always agree, as is assumed where none can tell.
        least = trials**2 / self._trials_squared
        if self.count == 1 or hits in (0, trials):
            return least
        residuals = (
            trials**2 * self._hits_squared
            - 2 * hits * trials * self._products
            + hits**2 * self._trials_squared
        )
        if not residuals:
            return trials
        variance = self.count / (self.count - 1) * residuals / trials**4
        return min(trials, max(least, hits * (trials - hits) / trials**2 / variance))


@dataclass
class Pairs:
    """Running sums over pairs of shares, such as two models' at each task."""

    count: int = 0
    first_higher: int = 0
    second_higher: int = 0
    _first: float = 0
    _second: float = 0
    _squares: float = 0

    def add(self, first: float, second: float) -> None:
        self.count += 1
        self.first_higher += first > second
        self.second_higher += second > first
        self._first += first
        self._second += second
        self._squares += (first - second) ** 2

    @property
    def means(self) -> tuple[float, float]:
        return self._first / self.count, self._second / self.count

    @property
    def difference(self) -> float:
        return (self._first - self._second) / self.count

    @property
    def interval(self) -> tuple[float, float]:
        """Wald's, with half a win, half a loss and a tie added, so that few never look sure."""
        size = self.count + 2
        mean = (self._first - self._second) / size
        spread = Z_95 * sqrt(((self._squares + 1) / size - mean**2) / size)
        return max(mean - spread, -1.0), min(mean + spread, 1.0)

    @property
    def p_value(self) -> float:
        """Two-sided, of swapping pairs at random. For single trials it is McNemar's exact test."""
        size = self.first_higher + self.second_higher
        if self._squares != size:
            normal = erfc(abs(self._first - self._second) / sqrt(2 * self._squares))
            return max(normal, 2.0 ** (1 - size))
        whole = lgamma(size + 1) - size * log(2)
        tail = range(min(self.first_higher, self.second_higher) + 1)
        return min(1.0, 2 * fsum(exp(whole - lgamma(n + 1) - lgamma(size - n + 1)) for n in tail))
