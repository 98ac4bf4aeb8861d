"""Trains a `Perceptron` by epochs, and keeps the epoch with the lowest validation loss."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tidymod.core.errors import DataError, warn
from tidymod.solvers.optimizers import OPTIMIZERS, GradientLimits
from tidymod.solvers.perceptron import Batch, PenalizedLoss, Perceptron

_LBFGS_STEPS_PER_EPOCH = 20


@dataclass
class Trainer:
    """The arguments are brulee's. Those from `initial` onwards define the `rate_schedule`."""

    epochs: int
    learn_rate: float
    penalty: float = 0.001
    mixture: float = 0.0
    dropout: float = 0.0
    optimizer: str = "LBFGS"
    momentum: float = 0.0
    batch_size: int = 32
    stop_iter: float = 5
    grad_value_clip: float = np.inf
    grad_norm_clip: float = np.inf
    verbose: bool = False
    rate_schedule: str = "none"
    initial: float | None = None
    decay: float = 1.0
    reduction: float = 0.5
    steps: int = 5
    largest: float = 0.1
    step_size: int = 5

    def compute_learn_rate(self, epoch: int) -> float:
        """Return the learning rate of `epoch`, which counts from 0."""
        initial = self.initial or (0.001 if self.rate_schedule == "cyclic" else 0.1)
        match self.rate_schedule:
            case "decay_time":
                return initial / (1 + self.decay * epoch)
            case "decay_expo":
                return initial * np.exp(-self.decay * epoch)
            case "step":
                return initial * self.reduction ** (epoch // self.steps)
            case "cyclic":
                return initial + (self.largest - initial) * (1 - abs(epoch / self.step_size % 2 - 1))
        return self.learn_rate

    def _iterate_batches(self, network: Perceptron, data: Batch, rng: np.random.Generator) -> Iterator[Batch]:
        """Yield the batches of one epoch."""
        row_count = len(data.weights)
        if self.optimizer == "LBFGS":
            batches = iter([data] * _LBFGS_STEPS_PER_EPOCH)
        else:
            boundaries = range(self.batch_size, row_count, self.batch_size)
            batches = map(data.take, np.split(rng.permutation(row_count), boundaries))
        for batch in batches:
            if self.dropout:
                draws = rng.random((network.sizes[-2], len(batch.weights)))
                batch = batch._replace(dropout_mask=(draws >= self.dropout) / (1 - self.dropout))
            yield batch

    def train(
        self, network: Perceptron, training: Batch, validation: Batch, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the parameters of the best epoch, and each epoch's penalised loss on `validation`."""
        objective = PenalizedLoss(network, self.penalty, self.mixture)
        limits = GradientLimits(self.grad_norm_clip, self.grad_value_clip)
        optimizer = OPTIMIZERS[self.optimizer](objective, self.momentum, limits)
        parameters = best_parameters = network.draw_parameters(rng)
        losses: list[float] = []
        best_epoch = 0
        for epoch in range(self.epochs):
            learn_rate = self.compute_learn_rate(epoch)
            with np.errstate(all="ignore"):  # a diverging fit is reported below
                for batch in self._iterate_batches(network, training, rng):
                    parameters = optimizer.take_step(parameters, batch, learn_rate)
                loss = objective(parameters, validation)[0]
            if not np.isfinite(loss):
                message = (
                    f"The loss overflowed in epoch {epoch + 1}. Scale the predictors, or lower `learn_rate`."
                )
                if not losses:
                    raise DataError(message)
                warn(message)
                break
            losses.append(loss)
            if self.verbose:
                print(f"epoch: {epoch + 1}, learn rate: {learn_rate:.4g}, loss: {loss:.4g}")
            if epoch == 0 or loss < losses[best_epoch]:
                best_epoch, best_parameters = epoch, parameters
            elif epoch - best_epoch >= self.stop_iter:
                break
        return best_parameters, np.array(losses)
