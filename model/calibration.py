"""From a model's own probabilities to how often it is right (Platt scaling)."""

from collections.abc import Sequence

import numpy as np

from twigline.model.arrays import Array, Floats

UNCHANGED = (1.0, 0.0)


def calibrated(probabilities: Floats, line: Sequence[float]) -> Floats:
    """`line` is a slope and an intercept in log odds."""
    return _sigmoid(line[0] * _log_odds(probabilities) + line[1])


def fit_line(probabilities: Floats, right: Array) -> tuple[float, float]:
    """Logistic regression by bounded Newton steps, drawn lightly towards no change."""
    inputs = np.stack([_log_odds(probabilities), np.ones(len(right))], axis=1)
    line = np.zeros(2)
    for _ in range(50):
        predicted = _sigmoid(inputs @ line)
        gradient = inputs.T @ (predicted - right) + line - UNCHANGED
        curvature = (inputs.T * predicted * (1 - predicted)) @ inputs + np.eye(2)
        line -= np.linalg.solve(curvature, gradient).clip(-0.5, 0.5)
    return max(float(line[0]), 0.01), float(line[1])


def _log_odds(probabilities: Floats) -> Floats:
    inside = np.clip(probabilities.astype(np.float64), 1e-30, 1 - 1e-6)
    odds: Floats = np.log(inside / (1 - inside))
    return odds


def _sigmoid(log_odds: Floats) -> Floats:
    probabilities: Floats = np.exp(-np.logaddexp(0, -log_odds))
    return probabilities
