"""Standard distributions on the real line: the errors of survival models and the links of binary ones."""

import math

import numpy as np


class Distribution:
    """A distribution that is symmetric about zero, unless a subclass overrides `compute_log_cdf`."""

    def compute_log_density(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the log density and its first two derivatives."""
        raise NotImplementedError

    def compute_log_survival(self, z: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def compute_log_cdf(self, z: np.ndarray) -> np.ndarray:
        return self.compute_log_survival(-z)

    def compute_quantile(self, level: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def compute_log_tail(self, z: np.ndarray, upper: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the log of the upper or lower tail probability at `z`, and its first two derivatives."""
        density, slope, _ = self.compute_log_density(z)
        tail = self.compute_log_survival(z) if upper else self.compute_log_cdf(z)
        derivative = -np.exp(density - tail) if upper else np.exp(density - tail)
        return tail, derivative, derivative * (slope - derivative)


class ExtremeValueDistribution(Distribution):
    """The minimum extreme value distribution: the log of an exponential variable."""

    def compute_log_density(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        power = np.exp(z)
        return z - power, 1 - power, -power

    def compute_log_survival(self, z: np.ndarray) -> np.ndarray:
        return -np.exp(z)

    def compute_log_cdf(self, z: np.ndarray) -> np.ndarray:
        return np.where(z < -36, z, np.log(-np.expm1(-np.exp(np.maximum(z, -36)))))

    def compute_quantile(self, level: np.ndarray) -> np.ndarray:
        return np.log(-np.log1p(-level))

    def compute_log_tail(self, z: np.ndarray, upper: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        if not upper:
            return super().compute_log_tail(z, upper)
        tail = self.compute_log_survival(z)
        return tail, tail, tail


class LogisticDistribution(Distribution):
    def compute_log_density(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        value = 2 * self.compute_log_survival(z) + z
        return value, -np.tanh(z / 2), -2 * np.exp(value)

    def compute_log_survival(self, z: np.ndarray) -> np.ndarray:
        return -np.maximum(z, 0) - np.log1p(np.exp(-np.abs(z)))

    def compute_quantile(self, level: np.ndarray) -> np.ndarray:
        return np.log(level) - np.log1p(-level)

    def compute_log_tail(self, z: np.ndarray, upper: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        tail = self.compute_log_survival(z if upper else -z)
        negative_complement = np.expm1(tail)
        return (
            tail,
            negative_complement if upper else -negative_complement,
            negative_complement * (1 + negative_complement),
        )


class NormalDistribution(Distribution):
    def compute_log_density(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return -(z * z + math.log(2 * math.pi)) / 2, -z, np.full(z.shape, -1.0)

    def compute_log_survival(self, z: np.ndarray) -> np.ndarray:
        from scipy.special import log_ndtr

        return log_ndtr(-z)

    def compute_quantile(self, level: np.ndarray) -> np.ndarray:
        from scipy.special import ndtri

        return ndtri(level)


class StudentDistribution(Distribution):
    def __init__(self, df: float) -> None:
        self.df = df

    def compute_log_density(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        df, square = self.df, z * z
        log_constant = math.lgamma((df + 1) / 2) - math.lgamma(df / 2) - math.log(df * math.pi) / 2
        ratio = (df + 1) / (df + square)
        return (
            log_constant - (df + 1) / 2 * np.log1p(square / df),
            -ratio * z,
            ratio * (square - df) / (df + square),
        )

    def compute_log_survival(self, z: np.ndarray) -> np.ndarray:
        from scipy.special import stdtr

        return np.log(stdtr(self.df, -z))

    def compute_quantile(self, level: np.ndarray) -> np.ndarray:
        from scipy.special import stdtrit

        return stdtrit(self.df, level)
