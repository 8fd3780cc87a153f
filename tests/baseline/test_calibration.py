import numpy as np
import pytest

from rasid.baseline.calibration import SAMPLES, corrected, new_calibration, observe, rewind, significance


def p_values(distances, lengths, beyond=0.0):
    """Scores that are rarer than `beyond` are not observed, as in a source that is established."""
    calibration, found = new_calibration(0), []
    for distance, length in zip(distances, lengths, strict=True):
        _, rarity = significance(calibration, distance, length, 512, -np.inf, np.inf)
        found.append(corrected(calibration, rarity))
        if rarity > beyond:
            observe(calibration, distance, length, 512, rarity, True)
    return np.array(found)


def stream(noise, size=60_000):
    """Distances that fall with length, as real ones do."""
    rng = np.random.default_rng(0)
    lengths = rng.uniform(3, 7, size)
    return rng, 2 - 0.3 * (lengths - 5) + 0.2 * (lengths - 5) ** 2 + noise(rng, size), lengths


NOISES = {
    "normal": lambda rng, size: rng.normal(0, 0.5, size),
    "skewed": lambda rng, size: rng.gumbel(0, 0.35, size),
}


@pytest.mark.parametrize("noise", NOISES.values(), ids=NOISES)
def test_p_values_mean_what_they_say_at_every_length(noise):
    _, distances, lengths = stream(noise)
    found = p_values(distances, lengths)
    for level in (0.5, 0.1, 0.03):
        assert (found <= level).mean() == pytest.approx(level, rel=0.05)
    for level in (0.005, 0.001):
        assert level / 2 < (found <= level).mean() < level * 2
    for part in (lengths < 4, lengths > 6):
        assert 0.005 < (found[part] <= 0.01).mean() < 0.02


def test_anomalies_do_not_raise_the_threshold():
    rng, distances, lengths = stream(NOISES["normal"])
    planted = rng.random(len(distances)) < 0.03
    found = p_values(distances + 4 * planted, lengths, beyond=0.001)
    assert (found[planted] <= 0.01).mean() > 0.99
    assert 0.005 < (found[~planted] <= 0.01).mean() < 0.0125


def test_early_p_values_are_cautious():
    _, distances, lengths = stream(NOISES["normal"], 30_000)
    runs = [p_values(*run) for run in zip(distances.reshape(-1, 100), lengths.reshape(-1, 100), strict=True)]
    assert (np.array(runs)[:, 34:] <= 0.01).mean() < 0.01


def test_a_narrow_bulk_does_not_make_rare_articles_anomalies():
    rng, distances, lengths = stream(lambda rng, size: rng.normal(0, 0.2, size), 30_000)
    distances += (rng.random(len(distances)) < 0.02) * rng.exponential(0.4, len(distances))
    runs = [p_values(*run) for run in zip(distances.reshape(-1, 750), lengths.reshape(-1, 750), strict=True)]
    assert (np.array(runs)[:, 50:] <= 0.005).mean() < 0.005


def test_a_constant_distance_is_normal():
    assert p_values([1.5] * 500, [5.0] * 500).min() > 0.1


@pytest.mark.parametrize("before", [300, SAMPLES + 300])
def test_rewinding_drops_a_bad_run(before):
    _, distances, lengths = stream(NOISES["normal"], before + 100)
    spoiled, spared = new_calibration(0), new_calibration(0)
    for calibration in (spoiled, spared):
        for n, (distance, length) in enumerate(zip(distances, lengths, strict=True)):
            if n == before:
                for _ in range(150 * (calibration is spoiled)):
                    observe(calibration, 9.0, 5.0, 512, 0.01, False)
                rewind(calibration)
            observe(calibration, distance, length, 512, 0.5, True)
    assert spoiled.quantiles[1:] == pytest.approx(spared.quantiles[1:], abs=0.05)
