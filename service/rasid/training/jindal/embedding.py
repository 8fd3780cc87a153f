"""A point for each root, such that roots that occur in the same texts lie close together."""

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from rasid.training.features import Matrix

Points = NDArray[np.float64]


def embed(matrix: Matrix, axes: int, seed: int) -> Points:
    """Each column's direction on the leading singular vectors of a TF-IDF matrix.

    The first vector is left out, and the points have unit length, since both would only say how frequent a root is.
    """
    _, strengths, vectors = randomized_svd(matrix, min(axes + 1, *matrix.shape), n_iter=5, random_state=seed)
    return np.asarray(normalize((vectors.T * strengths)[:, min(1, len(strengths) - 1) :]), np.float64)
