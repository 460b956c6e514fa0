"""Dense float64 references for PCA, neighbors and the single-cell workflow, in NumPy alone."""

import numpy as np


def assert_close(found, expected, tolerance):
    """Relative to the largest entry. NaN fails."""
    assert np.shape(found) == np.shape(expected), f"{np.shape(found)} is not {np.shape(expected)}"
    error = np.max(abs(found - expected)) / np.max(abs(expected))
    assert error <= tolerance, f"the error is {error:.1e}"


def standardized(x, scale=False, clip=np.inf, others=None):
    """`x`, or `others` with the statistics of `x`. A constant column stays zero."""
    deviations = x.std(0, ddof=1)
    deviations[deviations == 0] = 1
    ceilings = x.mean(0) + clip * deviations
    centers = np.minimum(x, ceilings).mean(0)
    centered = np.minimum(x if others is None else others, ceilings) - centers
    return centered / deviations if scale else centered


def principal_components(z, count):
    """Loadings whose largest entries are positive, their variances, and their shares."""
    _, singular, right = np.linalg.svd(z, full_matrices=False)
    loadings = right[:count].T
    loadings *= np.sign(loadings[abs(loadings).argmax(0), range(count)])
    variances = singular**2 / (len(z) - 1)
    return loadings, variances[:count], variances[:count] / variances.sum()


def nearest(points, k, queries=None, metric="euclidean"):
    """Indices and distances by brute force, ties by position."""
    asked = points if queries is None else queries
    if metric == "cosine":
        directions = [x / np.linalg.norm(x, axis=1, keepdims=True) for x in (asked, points)]
        distances = 1 - directions[0] @ directions[1].T
    else:
        distances = np.array([np.sqrt(((points - query) ** 2).sum(1)) for query in asked])
    if queries is None:
        np.fill_diagonal(distances, np.inf)
    indices = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return indices, np.take_along_axis(distances, indices, axis=1)


def normalized(counts, target=1e4):
    totals = counts.sum(1, keepdims=True)
    return counts / np.where(totals > 0, totals, 1) * target


def inner_knots(u, low, high, bounds, most):
    """Splits the sorted u[low..high] where neighbors near its middle differ, and so on."""
    if high - low < most:
        return []
    middle = cut = (low + high) // 2
    for step in range(2 * len(u)):
        trial = middle + ((step + 1) // 2 if step % 2 else -step // 2)
        if not low < trial < high:
            break
        if u[trial] != u[trial + 1]:
            cut = trial
            break
    if u[cut] in bounds:
        return []
    return [
        *inner_knots(u, low, cut, (bounds[0], u[cut]), most),
        u[cut],
        *inner_knots(u, cut + 1, high, (u[cut], bounds[1]), most),
    ]


def local_quadratic(u, y, knot):
    """The value and slope at the knot."""
    offsets = u - knot
    radius = np.sort(abs(offsets))[int(0.3 * len(u)) - 1]
    roots = np.clip(1 - abs(offsets / radius) ** 3, 0, None) ** 1.5
    design = np.vander(offsets, 3, increasing=True) * roots[:, None]
    return np.linalg.lstsq(design, y * roots, rcond=None)[0][:2]


def loess(u, y):
    """Span 0.3 and degree 2, fitted at knots and joined by cubic Hermite pieces."""
    bounds = (u.min() - 0.005 * np.ptp(u), u.max() + 0.005 * np.ptp(u))
    inner = inner_knots(np.sort(u), 0, len(u) - 1, bounds, int(0.06 * len(u)))
    knots = np.array([bounds[0], *inner, bounds[1]])
    values, slopes = np.transpose([local_quadratic(u, y, knot) for knot in knots])
    left = np.searchsorted(knots, u) - 1
    width = knots[left + 1] - knots[left]
    t = (u - knots[left]) / width
    from_left = (1 - t) ** 2 * ((1 + 2 * t) * values[left] + t * width * slopes[left])
    return from_left + t**2 * ((3 - 2 * t) * values[left + 1] + (t - 1) * width * slopes[left + 1])


def vst_scores(counts):
    cells = len(counts)
    means = counts.mean(0)
    # Whole numbers sum exactly, so genes with the same counts in other cells tie exactly.
    variances = (cells * (counts**2).sum(0) - counts.sum(0) ** 2) / (cells * (cells - 1))
    varies = variances > 0
    expected = np.sqrt(10 ** loess(np.log10(means[varies]), np.log10(variances[varies])))
    clipped = np.minimum(counts[:, varies], means[varies] + np.sqrt(cells) * expected)
    squares = np.sort((clipped - means[varies]) ** 2, axis=0).sum(0)
    scores = np.zeros(len(means))
    scores[varies] = squares / expected**2 / (cells - 1)
    return scores


def binned_scores(values):
    means, variances = values.mean(0), values.var(0, ddof=1)
    levels = np.log1p(np.where(means > 0, means, 1e-12))
    bins = np.searchsorted(np.linspace(levels.min(), levels.max(), 21)[1:-1], levels)
    scores = np.full(len(means), -np.inf)
    for each in np.unique(bins[variances > 0]):
        members = (bins == each) & (variances > 0)
        logs = np.log(variances[members] / means[members])
        scores[members] = (logs - logs.mean()) / logs.std(ddof=1) if len(logs) > 1 else 1
    return scores


def dispersion_scores(values):
    return values.var(0, ddof=1) / np.maximum(values.mean(0), 2.0**-52)


def top_genes(scores, count):
    """Ascending, with ties by position."""
    return np.sort(np.argsort(-scores, kind="stable")[:count])
