"""How many sidelobes of random codes pass a level. They are Gaussian: real at rest, and complex under Doppler."""

import numpy as np

from spreadsearch.metrics.sidelobes import AUTO, CROSS, Sidelobes


def level_passed_by(
    sidelobes: Sidelobes,
    pairs: tuple[int, int],
    count: float,
    auto_weight: float = 1.0,
    further: tuple[int, int] = (0, 0),
) -> float:
    """The level that about `count` sidelobes pass, or 0 if there are not so many. `pairs` counts auto and cross.

    `further` counts the real and the complex sidelobes with neighbours, which have the variance L.
    """
    from scipy.special import erfc  # too slow to import before a mistake is refused

    levels = np.geomspace(0.01, 8, 128)[:, None] * sidelobes.length**0.5 * max(1, auto_weight)
    ratios, shifted = levels[:, 0] ** 2 / sidelobes.length, len(sidelobes.shifts) - 1
    counts = further[0] * erfc(np.sqrt(ratios / 2)) + further[1] * np.exp(-ratios)
    # An autocorrelation is its own other order, and at rest it stands at two lags.
    for part, share, weight in ((AUTO, 0.5, auto_weight), (CROSS, 1, 1)):
        if len(variances := sidelobes.variances(part)):
            ratios = levels**2 / (weight**2 * variances[:: len(variances) // 32 + 1] + 1e-9)
            tails = (erfc(np.sqrt(ratios / 2)) + 2 * shifted * np.exp(-ratios)).mean(1)
            counts += share * pairs[part] * len(variances) * tails
    return float(np.interp(-np.log(count), -np.log(counts + 1e-300), levels[:, 0], left=0))
