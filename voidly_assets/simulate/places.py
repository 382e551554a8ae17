"""The simulated countries. The codes are real; every trait is drawn at random."""

from dataclasses import dataclass

import numpy as np
import pycountry
from numpy.typing import NDArray

from voidly_assets.settings.demo import DemoSettings

# In pairs of neighbours, ordered so that a small world still spans several regions.
NEIGHBOURS = """
    NA-ZA IR-IQ KZ-UZ IN-PK DE-FR BR-VE TH-MM RU-BY AU-NZ EG-SD KE-ET US-CA CN-VN TR-SY SA-AE
    KG-TJ BD-NP MY-ID UG-TZ NG-CM GB-IE ES-PT AZ-AM MX-CU DZ-TN KR-JP NL-BE UA-MD AR-CL JO-LB
"""
CENSORING_SHARE = 0.6
THINLY_MEASURED_SHARE = 0.12
BUSY_VOLUME = 1500


@dataclass(frozen=True)
class Places:
    codes: tuple[str, ...]
    volume: NDArray[np.float64]
    """Web measurements on a typical day."""
    appetite: NDArray[np.float64]
    """Each country's share of the world's episodes; zero where nobody censors."""
    standing: NDArray[np.bool_]
    """Where some sites and apps are blocked all the time."""
    leader: int
    follower: int
    """A neighbour that tends to block a few days after the leader."""

    @property
    def censors(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.appetite)

    @property
    def busy(self) -> NDArray[np.bool_]:
        """Measured well enough for one site's block, or a silence, to show."""
        return self.volume >= BUSY_VOLUME


def draw_places(settings: DemoSettings, rng: np.random.Generator) -> Places:
    count = settings.countries
    paired = NEIGHBOURS.replace("-", " ").split()
    others = sorted({country.alpha_2 for country in pycountry.countries} - set(paired))
    codes = tuple([*paired, *others][:count])
    leader = 2 * int(rng.integers(min(count, len(paired)) // 2))
    if not settings.predictable:
        alike = np.full(count, 5000.0), np.full(count, 1 / count), np.full(count, False)
        return Places(codes, *alike, leader, leader + 1)

    thin = round(count * THINLY_MEASURED_SHARE)
    volume = np.r_[np.geomspace(20, 120, thin), np.geomspace(600, 200_000, count - thin)]
    rng.shuffle(volume)
    censors = rng.permutation(count) < CENSORING_SHARE * count
    appetite = censors * rng.gamma(2.5, size=count)
    pair = [leader, leader + 1]
    volume[pair] = np.maximum(volume[pair], 2 * BUSY_VOLUME)
    appetite[pair] = appetite.max(), 1.0
    standing = censors & (rng.random(count) < 0.5)
    standing[pair] = False
    return Places(codes, volume, appetite / appetite.sum(), standing, leader, leader + 1)
