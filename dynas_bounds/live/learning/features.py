"""The default selector's features of a trajectory. None changes when a constant is added to f.

Only those in `SCALE_NAMES` change when f is multiplied by a positive constant.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_factor, cho_solve, lapack
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata

from dynas_bounds.data.runs import Floats
from dynas_bounds.live.learning.ela import column_pairs, correlation, finite_sample, with_products
from dynas_bounds.live.problems import BOUND

PERCENTS = (1, 2, 5, 10, 25, 75, 90, 100)
STAGES = 4
RINGS = ("near", "wider", "all")
MAX_QUADRATIC_TERMS = 300
"""A quadratic model is fitted up to 22-D. Beyond, its terms near the number of points in the prefix."""

MAX_KERNEL_POINTS = 300

EXACT = 1e-5
"""A relative error below this counts as none, so that no feature measures rounding."""

_STAGE = ("median", "deviation", "minimum", "spread", "distance", "on_bound")
_RING = ("radius", "level", "correlation", "power")
_QUADRATIC = (
    *("error", "left_out_error", "tails", "condition", "top_gap", "middle_gap", "lowest", "trace"),
    *("diagonal", "newton_step", "newton_gain", "slope", "offset", "error_of_root", "error_of_square"),
)
_KERNEL = ("rough_error", "rough_cost", "smooth_error", "smooth_cost", "smoothness", "error_trend")

INVARIANT_NAMES = (
    *(f"value.percentile_{percent}" for percent in PERCENTS),
    *(f"progress.{name}" for name in ("best_at", "trend", "distinct", "improving")),
    *(f"stage_{stage}.{name}" for stage in range(1, STAGES + 1) for name in _STAGE),
    *(f"position.{name}" for name in ("norm", "outermost", "innermost", "deviation", "centre_trend")),
    *(f"{ring}.{name}" for ring in RINGS for name in _RING + _QUADRATIC),
    *(f"kernel.{name}" for name in _KERNEL),
)
SCALE_NAMES = (
    *(f"scale.percentile_{percent}" for percent in (*PERCENTS, 50)),
    *(f"scale.{ring}_{name}" for name in ("slope", "curvature") for ring in RINGS),
    "scale.noise",
)
FEATURE_NAMES = INVARIANT_NAMES + SCALE_NAMES


def trajectory_features(points: ArrayLike, values: ArrayLike) -> dict[str, float]:
    """Progress, position and local model fits, from points of [-5, 5]^D in the order of their evaluation.

    Rows that are not finite are left out, and an undefined feature is NaN.

    >>> points = np.random.default_rng(1).uniform(-5, 5, (60, 2))
    >>> features = trajectory_features(points, points**2 @ [1.0, 100.0])
    >>> round(features["near.condition"], 3)
    2.0
    """
    x, y = finite_sample(points, values)
    if len(y) < 4 * STAGES or y.min() == y.max():
        return dict.fromkeys(FEATURE_NAMES, np.nan)
    with np.errstate(all="ignore"):
        # Halved first, so that the difference of two huge values cannot overflow.
        excess = y / 2 - y.min() / 2
        unit = np.median(excess) or excess.max()
        features = _features(x, np.minimum(excess / unit, 1e30), np.log10(unit) + np.log10(2))
    return dict(zip(FEATURE_NAMES, np.where(np.isfinite(features), features, np.nan).tolist(), strict=True))


def _log(value: ArrayLike, floor: float = 1e-7) -> Floats:
    logarithm: Floats = np.log10(np.minimum(np.maximum(value, floor), 1 / floor))
    return logarithm


def _features(x: Floats, y: Floats, log_unit: float) -> Floats:
    """`y` is the excess over the best value, in units of 10^`log_unit`."""
    rows, dim = x.shape
    best = x[y.argmin()]
    ranks = rankdata(y)
    percentiles = _log(np.percentile(y, PERCENTS))
    progress = [
        y.argmin() / rows,
        correlation(ranks, np.arange(rows, dtype=float)),
        np.mean(np.diff(np.sort(y)) > 1e-7),
        np.mean(np.diff(np.minimum.accumulate(y)) < -1e-7),
    ]
    stages = [
        _stage(own_x, own_y, best)
        for own_x, own_y in zip(np.array_split(x, STAGES), np.array_split(y, STAGES), strict=True)
    ]
    away = np.abs(best)
    centre_trend = correlation(np.linalg.norm(x, axis=1), ranks)
    position = [np.sqrt(best @ best / dim), away.max(), away.min(), away.std(), centre_trend]

    nearest = np.argsort(np.linalg.norm(x - best, axis=1), kind="stable")
    x, y, ranks = x[nearest] - best, y[nearest], ranks[nearest]
    terms = (dim + 1) * (dim + 2) // 2
    sizes = (min(int(1.6 * terms), rows // 2), min(3 * terms, 3 * rows // 4), rows)
    rings = np.array([_ring(x[:size], y[:size], ranks[:size]) for size in sizes])
    local = min(rows // 2, MAX_KERNEL_POINTS)
    kernel = _kernel_fits(x[:local], y[:local])

    radius, level = rings[:, 0], rings[:, 1]
    noise = kernel[_KERNEL.index("smooth_error")] + _log(y[:local].std())
    scale = np.concatenate([percentiles, [0], level - radius, level - 2 * radius, [noise]]) + log_unit
    return np.concatenate([percentiles, progress, *stages, position, *rings, kernel, scale])


def _stage(x: Floats, y: Floats, best: Floats) -> Floats:
    distance = np.linalg.norm(x.mean(axis=0) - best)
    sizes = _log(np.array([np.median(y), y.std(), max(y.min(), 1e-4), x.std(axis=0).mean(), distance]))
    return np.append(sizes, np.mean(np.abs(x) >= BOUND))


def _ring(offsets: Floats, y: Floats, ranks: Floats) -> list[float]:
    """How the values rise among the points nearest to the best one."""
    distance = np.linalg.norm(offsets, axis=1)
    radius = distance.mean()
    rising = (distance > 0) & (y > 1e-7)
    power = np.nan
    if rising.sum() > 3:
        log_distance, log_rise = np.log(distance[rising]), np.log(y[rising])
        power = correlation(log_distance, log_rise) * log_rise.std() / log_distance.std()
    shape = [*_log([radius, np.median(y)]), correlation(distance, ranks), power]
    return shape + _quadratic_fit(offsets / radius, y)


def _quadratic_fit(z: Floats, y: Floats) -> list[float]:
    """How well a quadratic fits, and what it says of the way to its minimum."""
    rows, dim = z.shape
    terms = (dim + 1) * (dim + 2) // 2
    if terms >= min(rows, MAX_QUADRATIC_TERMS) or not np.isfinite(z).all() or y.std() < 1e-7:
        return [np.nan] * len(_QUADRATIC)
    design = np.hstack([np.ones((rows, 1)), with_products(z, squares=True)])
    gram = design.T @ design
    # A slight ridge, since points on a face of the box leave some terms undetermined.
    gram[np.diag_indices(terms)] += 1e-10 * gram.diagonal() + 1e-10
    solution = cho_solve(cho_factor(gram, check_finite=False), design.T, check_finite=False)
    # A root fits better where the minimum is flat, and a square where it is a kink.
    responses = np.column_stack([y, np.sqrt(y), y * y])
    responses /= responses.std(axis=0)
    coefficients = solution @ responses
    residuals = responses - design @ coefficients
    error, error_of_root, error_of_square = _log(residuals.std(axis=0), EXACT)
    misses = np.abs(residuals[:, 0])
    left_out = misses / (1 - np.einsum("ij,ji->i", design, solution))

    hessian = np.zeros((dim, dim))
    hessian[column_pairs(dim, squares=True)] = coefficients[dim + 1 :, 0]
    hessian += hessian.T
    curvatures, axes = np.linalg.eigh(hessian)
    gradient = axes.T @ coefficients[1 : dim + 1, 0]
    sizes = np.abs(curvatures) + EXACT
    ordered = np.sort(sizes)
    top = ordered[-1]
    return [
        error,
        *_log([np.median(left_out), (np.median(misses) + EXACT) / (misses.mean() + EXACT)], EXACT),
        *_log([top / ordered[0], top / ordered[max(dim - 2, 0)], top / ordered[dim // 2]]),
        curvatures[0] / top,
        curvatures.sum() / sizes.sum(),
        (hessian.diagonal() ** 2).sum() / (sizes @ sizes),
        *_log([np.linalg.norm(gradient / sizes), gradient @ (gradient / sizes), np.linalg.norm(gradient) / top]),
        coefficients[0, 0],
        error_of_root,
        error_of_square,
    ]


def _kernel_fits(x: Floats, y: Floats) -> list[float]:
    """Gaussian processes with a rough and a smooth Matérn kernel: left-out error and negative likelihood."""
    distances = squareform(pdist(x))
    if not 0 < distances.mean() < np.inf or y.std() < 1e-7:
        return [np.nan] * len(_KERNEL)
    distances /= 2 * distances.mean()
    y = (y - y.mean()) / y.std()
    decay, identity = np.exp(-distances), np.eye(len(y))
    fits: list[float] = []
    for covariance in (decay + 1e-6 * identity, (1 + distances) * decay + 1e-7 * identity):
        factor = np.linalg.cholesky(covariance)
        whitening = lapack.dtrtri(factor, lower=True)[0]
        weights, precisions = whitening.T @ (whitening @ y), (whitening**2).sum(axis=0)
        cost = np.log(y @ weights) + 2 * np.log(factor.diagonal()).mean()
        fits += [float(_log(np.median(np.abs(weights / precisions)))), cost]
    gaps = (distances + identity * distances.max()).min(axis=1)
    error_trend = correlation(np.log(weights**2 / precisions + 1e-9), np.log(gaps + 1e-6))
    return [*fits, fits[3] - fits[1], error_trend]
