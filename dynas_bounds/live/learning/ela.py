"""The 38 landscape features that the selector paper uses, to the definitions of pflacco 1.2.2's defaults."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lstsq
from scipy.spatial.distance import pdist, squareform

from dynas_bounds.data.errors import UsageError
from dynas_bounds.data.runs import Floats, Ints

BEST_PERCENTS = (2, 5, 10, 25)
SLOPE_THRESHOLDS = np.append(0.0, 10 ** np.linspace(-5, 15, 1000))

DISTRIBUTION = tuple(f"ela_distr.{name}" for name in ("skewness", "kurtosis", "number_of_peaks"))
META_MODEL = (
    *(f"ela_meta.lin_simple.{name}" for name in ("adj_r2", "intercept", "coef.min", "coef.max")),
    "ela_meta.lin_simple.coef.max_by_min",
    "ela_meta.lin_w_interact.adj_r2",
    "ela_meta.quad_simple.adj_r2",
    "ela_meta.quad_simple.cond",
    "ela_meta.quad_w_interact.adj_r2",
)
DISPERSION = tuple(
    f"disp.{comparison}_{average}_{percent:02}"
    for comparison in ("ratio", "diff")
    for average in ("mean", "median")
    for percent in BEST_PERCENTS
)
INFORMATION = tuple(f"ic.{name}" for name in ("h_max", "eps_s", "eps_max", "eps_ratio", "m0"))
NEAREST_BETTER = tuple(
    f"nbc.{name}"
    for name in ("nn_nb.sd_ratio", "nn_nb.mean_ratio", "nn_nb.cor", "dist_ratio.coeff_var", "nb_fitness.cor")
)
ELA_NAMES = DISTRIBUTION + META_MODEL + DISPERSION + INFORMATION + NEAREST_BETTER

FEWEST_POINTS = 4


def ela_features(points: ArrayLike, values: ArrayLike) -> dict[str, float]:
    """The groups ela_distr, ela_meta, disp, ic and nbc of a sample, from raw objective values.

    Rows that are not finite are left out. An undefined feature is NaN, never infinite. The tour of the
    information content starts at the first point. The cost is quadratic in the points.

    >>> points = np.random.default_rng(1).uniform(-5, 5, (60, 2))
    >>> features = ela_features(points, points @ [1.0, 4.0] + 7)
    >>> len(features), round(features["ela_meta.lin_simple.coef.max"], 6)
    (38, 4.0)
    """
    x, y = finite_sample(points, values)
    if len(y) < FEWEST_POINTS:
        return dict.fromkeys(ELA_NAMES, np.nan)
    distances = squareform(pdist(x))
    with np.errstate(all="ignore"):
        groups = (
            distribution(y),
            meta_model(x, y),
            dispersion(distances, y),
            information_content(distances, y),
            nearest_better(distances, y),
        )
    features = np.concatenate(groups)
    return dict(zip(ELA_NAMES, np.where(np.isfinite(features), features, np.nan).tolist(), strict=True))


def finite_sample(points: ArrayLike, values: ArrayLike) -> tuple[Floats, Floats]:
    """The rows whose point and value are finite."""
    x, y = np.asarray(points, dtype=float), np.asarray(values, dtype=float)
    if x.ndim != 2 or x.shape[1] == 0 or y.shape != x.shape[:1]:
        raise UsageError(f"Give one point a row and one value a point, not shapes {x.shape} and {y.shape}.")
    finite = np.isfinite(y) & np.isfinite(x).all(axis=1)
    return x[finite], y[finite]


def correlation(a: Floats, b: Floats) -> float:
    """Pearson's correlation; NaN if either is constant."""
    if len(a) < 2 or np.ptp(a) == 0 or np.ptp(b) == 0:
        return np.nan
    a, b = a - a.mean(), b - b.mean()
    return float(a @ b / np.sqrt((a @ a) * (b @ b)))


def distribution(y: Floats) -> list[float]:
    """Skewness and excess kurtosis, both over the sample standard deviation, and the number of peaks."""
    if np.ptp(y) == 0:
        return [np.nan] * len(DISTRIBUTION)
    spread = float(y.std(ddof=1))
    z = (y - y.mean()) / spread
    return [np.mean(z * z * z), np.mean((z * z) ** 2) - 3, _peaks(y, spread * len(y) ** -0.2)]


def _peaks(y: Floats, bandwidth: float) -> float:
    if not 0 < bandwidth < np.inf:
        return np.nan
    grid = np.linspace(y.min() - 3 * bandwidth, y.max() + 3 * bandwidth, 512)
    exponents = np.subtract.outer(grid / bandwidth, y / bandwidth) ** 2 * -0.5
    density = np.exp(exponents, out=exponents).mean(axis=1) / (bandwidth * np.sqrt(2 * np.pi))
    inner = density[1:-2]
    valleys = 1 + np.flatnonzero((inner < density[:-3]) & (inner < density[2:-1]))
    edges = zip(np.append(0, valleys), np.append(valleys, len(grid)) - 1, strict=True)
    # pflacco adds a peak's height to its width, where a mass would be their product.
    return sum(a < b and density[a:b].mean() + grid[b] - grid[a] > 0.1 for a, b in edges)


@cache
def column_pairs(columns: int, *, squares: bool) -> tuple[Ints, Ints]:
    first, second = np.triu_indices(columns, 0 if squares else 1)
    return first, second


def with_products(columns: Floats, *, squares: bool = False) -> Floats:
    """The columns, followed by the product of each pair."""
    first, second = column_pairs(columns.shape[1], squares=squares)
    return np.hstack([columns, columns[:, first] * columns[:, second]])


def _linear_fit(columns: Floats, y: Floats) -> tuple[float, float, Floats]:
    """Adjusted R², intercept and absolute coefficients of the least-squares fit."""
    rows, terms = columns.shape
    means, level = columns.mean(axis=0), y.mean()
    centred, response = columns - means, y - level
    if rows <= terms + 1 or not (np.isfinite(centred).all() and np.isfinite(response).all()):
        return np.nan, np.nan, np.full(terms, np.nan)
    if np.ptp(y) == 0:
        return np.nan, y[0], np.zeros(terms)
    cutoff = rows * np.finfo(float).eps
    slopes = lstsq(centred, response, cond=cutoff, lapack_driver="gelsy", check_finite=False)[0]
    residual = response - centred @ slopes
    unexplained = (residual @ residual) / (response @ response)
    return 1 - unexplained * (rows - 1) / (rows - terms - 1), level - means @ slopes, np.abs(slopes)


def meta_model(x: Floats, y: Floats) -> list[float]:
    """How well linear and quadratic models fit, with and without interactions."""
    with_squares = np.hstack([x, x * x])
    linear, intercept, slopes = _linear_fit(x, y)
    quadratic, _, terms = _linear_fit(with_squares, y)
    curvatures = terms[x.shape[1] :]
    return [
        linear,
        intercept,
        slopes.min(),
        slopes.max(),
        slopes.max() / slopes.min(),
        _linear_fit(with_products(x), y)[0],
        quadratic,
        curvatures.max() / curvatures.min(),
        _linear_fit(with_products(with_squares), y)[0],
    ]


def dispersion(distances: Floats, y: Floats) -> Floats:
    """Mean and median distance among the best points, over and less that among all points."""

    def averages(among: Floats) -> tuple[float, float]:
        apart = squareform(among, checks=False)
        apart = apart[apart > 0]
        return (apart.mean(), np.median(apart)) if len(apart) else (np.nan, np.nan)

    subsets = y <= np.quantile(y, np.divide(BEST_PERCENTS, 100))[:, None]
    best = np.array([averages(distances[rows][:, rows]) for rows in subsets]).T
    everywhere = np.array(averages(distances))[:, None]
    return np.append(best / everywhere, best - everywhere)


def _nearest_neighbour_tour(distances: Floats) -> Ints:
    closed = np.zeros(len(distances))
    tour = [0]
    for _ in range(len(distances) - 1):
        closed[tour[-1]] = np.inf
        tour.append((distances[tour[-1]] + closed).argmin())
    return np.array(tour)


def _merge_repeats(distances: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Each point once, with the mean of its values."""
    first, group = np.unique(distances.argmin(axis=1), return_inverse=True)
    if len(first) == len(y):
        return distances, y
    return distances[first][:, first], np.bincount(group, y) / np.bincount(group)


def information_content(distances: Floats, y: Floats) -> list[float]:
    """How varied the signs of the slopes along a tour are, as ever steeper slopes count as flat."""
    distances, y = _merge_repeats(distances, y)
    if len(y) < 3:
        return [np.nan] * len(INFORMATION)
    tour = _nearest_neighbour_tour(distances)
    slopes = np.nan_to_num(np.diff(y[tour]) / distances[tour[:-1], tour[1:]])
    # The signs change only where a threshold passes a slope, so most of the 1001 thresholds share a row.
    steepness = np.abs(slopes)
    flat = np.searchsorted(np.sort(steepness), SLOPE_THRESHOLDS)
    _, distinct, row = np.unique(flat, return_index=True, return_inverse=True)
    signs = np.sign(slopes).astype(np.int8) * (steepness >= SLOPE_THRESHOLDS[distinct, None])

    pairs = 3 * signs[:, :-1] + signs[:, 1:]
    shares = np.array([(pairs == unequal).sum(axis=1) for unequal in (-3, -2, -1, 1, 2, 3)]) / pairs.shape[1]
    entropy = -np.where(shares > 0, shares * np.log(shares) / np.log(6), 0).sum(axis=0)[row]

    owner, position = np.nonzero(signs)
    turned = (np.diff(signs[owner, position]) != 0) & (np.diff(owner) == 0)
    turns = np.bincount(owner[1:][turned], minlength=len(signs))[row] / pairs.shape[1]

    settled, rugged = SLOPE_THRESHOLDS[entropy < 0.05], SLOPE_THRESHOLDS[turns > turns[0] / 2]
    return [
        entropy.max(),
        np.log10(settled[0]) if len(settled) else np.nan,
        np.median(SLOPE_THRESHOLDS[entropy == entropy.max()]),
        np.log10(rugged[-1]) if len(rugged) else np.nan,
        turns[0],
    ]


def nearest_better(distances: Floats, y: Floats) -> list[float]:
    """Each point's distance to its nearest neighbour, against that to its nearest better one."""
    others = distances + np.diag(np.full(len(y), np.inf))
    to_better = np.where(y < y[:, None], others, np.inf)
    # A best point has no better one. It takes an equal one from outside its nearest 5%, if there is any.
    for best in np.flatnonzero(y == y.min()):
        outside = np.argsort(others[best], kind="stable")[int(np.ceil(0.05 * len(y))) - 1 :]
        equal = outside[y[outside] == y[best]]
        to_better[best, equal] = others[best, equal]
    near, better = others.min(axis=1), to_better.min(axis=1)
    linked = np.isfinite(better)
    better = np.where(linked, better, near)
    ratios = (near / better)[better > 0]
    followers = np.bincount(to_better.argmin(axis=1)[linked], minlength=len(y))
    return [
        near.std(ddof=1) / better.std(ddof=1),
        near.mean() / better.mean(),
        correlation(near, better),
        ratios.std(ddof=1) / ratios.mean() if len(ratios) > 1 else np.nan,
        correlation(followers.astype(float), y),
    ]
