import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import xlogy

from tidymod.solvers.thin_plate import ThinPlateKernel

# By dimension and order: the kernel as a function of the distance.
KERNELS = {
    (1, 1): lambda distance: -distance,
    (1, 2): lambda distance: distance**3,
    (1, 3): lambda distance: -(distance**5),
    (2, 2): lambda distance: xlogy(distance**2, distance**2),
    (3, 2): lambda distance: -distance,
    (3, 3): lambda distance: distance**3,
}


@pytest.mark.parametrize("knot_count", [50, 200, 450])
@pytest.mark.parametrize(("dimension", "order"), KERNELS)
def test_kernel_products_and_eigenpairs_equal_those_of_the_dense_matrix(dimension, order, knot_count):
    rng = np.random.default_rng(knot_count)
    knots = np.unique(rng.normal(size=(knot_count, dimension)), axis=0)
    x, weights = np.vstack([knots, 3 * knots[:5], np.zeros(dimension)]), rng.normal(size=(knot_count, 2))
    dense, kernel = KERNELS[dimension, order](cdist(x, knots)), ThinPlateKernel(knots, order)
    tolerance = 1e-12 * np.abs(dense).max()
    np.testing.assert_allclose(kernel.multiply(x, weights), dense @ weights, rtol=0, atol=tolerance)
    values, vectors = kernel.find_leading_eigenpairs(6)
    expected = sorted(np.linalg.eigvalsh(dense[:knot_count]), key=abs)[-6:]
    np.testing.assert_allclose(values, sorted(expected, reverse=True), rtol=1e-9)
    np.testing.assert_allclose(dense[:knot_count] @ vectors, vectors * values, atol=1e-9 * abs(values).max())


@pytest.mark.parametrize(("shape", "count"), [((15, 15), 30), ((20, 20), 10), ((7, 7, 7), 40)])
def test_repeated_eigenvalues_of_a_regular_grid_are_all_found(shape, count):
    knots = np.indices(shape).reshape(len(shape), -1).T - (shape[0] - 1) / 2
    expected = sorted(np.linalg.eigvalsh(KERNELS[len(shape), 2](cdist(knots, knots))), key=abs)[-count:]
    values = ThinPlateKernel(knots, 2).find_leading_eigenpairs(count)[0]
    np.testing.assert_allclose(values, sorted(expected, reverse=True), rtol=1e-9)
