"""A small network that tells two kinds of example apart."""

from typing import Self

import numpy as np
from pydantic import model_validator

from inspector.detection.result import Array
from inspector.detection.taught.stored import Numbers, Stored, require

HIDDEN = 24
DECAY = 1e-4
STEPS = 300


class Network(Stored):
    """One hidden layer. The last row of each array holds the biases."""

    hidden: Numbers
    output: Numbers

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(
            self.hidden.ndim == 2 and self.output.shape == (self.hidden.shape[1] + 1,), "network"
        )
        return self

    def log_odds(self, inputs: Array) -> Array:
        """Of the first kind, for each row."""
        # Not a matrix product, which would wake the threads of a BLAS.
        active = np.maximum(np.einsum("ni,ih->nh", inputs, self.hidden[:-1]) + self.hidden[-1], 0)
        return np.asarray(np.einsum("nh,h->n", active, self.output[:-1]) + self.output[-1])


def train(first: Array, second: Array) -> Network:
    """Both kinds count alike, however many examples each has."""
    from scipy.optimize import minimize  # Slow to import, and only teaching needs it.

    inputs = np.vstack([first, second])
    mean, spread = inputs.mean(axis=0), inputs.std(axis=0) + 0.1
    x = np.column_stack([(inputs - mean) / spread, np.ones(len(inputs))]).astype(np.float32)
    signs = np.repeat([1 / len(first), -1 / len(second)], [len(first), len(second)]).astype("f4")
    weights, signs, size = np.abs(signs) / 2, np.sign(signs), x.shape[1] * HIDDEN

    def cost(flat: Array) -> tuple[float, Array]:
        hidden, output = flat[:size].reshape(-1, HIDDEN).astype("f4"), flat[size:].astype("f4")
        active = np.maximum(x @ hidden, 0)
        margins = signs * (active @ output[:-1] + output[-1])
        slopes = -signs * weights * (1 - np.tanh(margins / 2)) / 2
        inner = x.T @ (slopes[:, None] * (active > 0)) * output[:-1]
        gradient = np.concatenate([inner.ravel(), slopes @ active, [slopes.sum()]])
        return float(
            weights @ np.logaddexp(0, -margins) + DECAY * flat @ flat
        ), gradient + 2 * DECAY * flat

    start = np.random.default_rng(0).normal(0, x.shape[1] ** -0.5, size + HIDDEN + 1)
    flat = minimize(cost, start, jac=True, method="L-BFGS-B", options={"maxiter": STEPS}).x
    hidden = flat[:size].reshape(-1, HIDDEN)
    hidden[:-1] /= spread[:, None]
    hidden[-1] -= mean @ hidden[:-1]
    return Network(hidden=hidden, output=flat[size:])
