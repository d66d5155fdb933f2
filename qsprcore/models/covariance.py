"""The covariance function of the Gaussian process, and its fit to the training rows."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, lapack

TUNING_ROWS = 600
STEP_SIZE = 0.4
MIN_NOISE = 1e-4

# Each size has a log-normal prior around its starting value, with this deviation.
START = {"sharpness": 0.3, "smooth": 1.0, "linear": 0.3, "fingerprint": 0.1, "noise": 0.05}
SIZE_PRIOR = 3.0


class Points(NamedTuple):
    """The same rows, as each of the kernel's three terms sees them."""

    smooth: np.ndarray
    linear: np.ndarray
    fingerprint: np.ndarray


class Kernel(NamedTuple):
    """A Matern 3/2 term, a linear term, a Tanimoto term and a constant.

    Attributes
    ----------
    inverse_lengths, slopes
        Each descriptor's factor in the Matern term and in the linear term.
    smooth, fingerprint, noise
        Variances, for a target of variance 1.
    """

    inverse_lengths: np.ndarray
    slopes: np.ndarray
    smooth: float
    fingerprint: float
    noise: float

    def between(self, a: Points, b: Points) -> np.ndarray:
        distances = _distances(a.smooth * self.inverse_lengths, b.smooth * self.inverse_lengths)
        covariance = self.smooth * (1 + distances) * np.exp(-distances)
        covariance += (a.linear * self.slopes**2) @ b.linear.T + 1
        covariance += self.fingerprint * _tanimoto(a.fingerprint, b.fingerprint)
        return covariance


def fit_kernel(points: Points, y: np.ndarray, steps: int, random: np.random.Generator) -> Kernel:
    """Climb the marginal likelihood times the priors, by Adam on samples of the rows.

    A descriptor's relevance starts from its correlation with the standardised target `y`.
    """
    variances = np.square(points.smooth).mean(axis=0)
    relevance = 0.1 + np.abs(y @ points.smooth) / len(y) / np.sqrt(variances + 1e-12)
    relevance /= (relevance @ variances) or 1

    def kernel_at(logs: np.ndarray) -> Kernel:
        sharpness, smooth, linear, fingerprint, noise = np.exp(logs[:5]) * list(START.values())
        inverse_lengths = np.sqrt(sharpness * relevance * np.exp(logs[5:]))
        slopes = np.sqrt(linear * relevance)
        return Kernel(inverse_lengths, slopes, smooth, fingerprint, noise + MIN_NOISE)

    # With few rows for each descriptor, freely fitted relevances would follow the noise.
    relevance_prior = np.clip(len(y) / (2 * len(relevance) + 1), 0.3, 2)
    deviations = np.repeat([SIZE_PRIOR, relevance_prior], [len(START), len(relevance)])
    pull = min(TUNING_ROWS / len(y), 1) / deviations**2
    logs, mean, square = np.zeros((3, len(pull)))
    for step in range(1, steps + 1):
        rows = random.permutation(len(y))[:TUNING_ROWS]
        sample = Points(*(part[rows] for part in points))
        gradient = likelihood_gradient(kernel_at(logs), sample, y[rows]) - pull * logs
        mean, square = 0.7 * mean + 0.3 * gradient, 0.9 * square + 0.1 * gradient**2
        direction = mean / (1 - 0.7**step) / (np.sqrt(square / (1 - 0.9**step)) + 1e-8)
        logs += STEP_SIZE * direction
    return kernel_at(logs)


def likelihood_gradient(kernel: Kernel, points: Points, y: np.ndarray) -> np.ndarray:
    """By the logarithms of the five sizes in `START`, then of each descriptor's relevance."""
    stretched, sloped = points.smooth * kernel.inverse_lengths, points.linear * kernel.slopes
    distances = _distances(stretched, stretched)
    decay = kernel.smooth * np.exp(-distances)
    terms = [
        (1 + distances) * decay,
        sloped @ sloped.T,
        kernel.fingerprint * _tanimoto(points.fingerprint, points.fingerprint),
        kernel.noise * np.eye(len(y)),
    ]
    precision = invert(sum(terms, np.ones(1)))
    weights = precision @ y
    by_entry = (np.outer(weights, weights) - precision) / 2
    by_closeness = by_entry * decay
    by_relevance = np.einsum("ij,ij->j", stretched, by_closeness @ stretched)
    by_relevance -= by_closeness.sum(axis=1) @ np.square(stretched)
    by_size = [by_relevance.sum(), *(np.vdot(by_entry, term) for term in terms)]
    return np.concatenate([by_size, by_relevance])


def invert(covariance: np.ndarray) -> np.ndarray:
    lower = np.tril(lapack.dpotri(cho_factor(covariance, lower=True)[0], lower=True)[0])
    return lower + np.tril(lower, -1).T


def _sums_of_squares(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", a, a)[:, None] + np.einsum("ij,ij->i", b, b)


def _distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(_sums_of_squares(a, b) - 2 * (a @ b.T), 0))


def _tanimoto(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    common = a @ b.T
    return common / np.maximum(_sums_of_squares(a, b) - common, 1e-12)
