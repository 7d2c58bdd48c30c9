"""The forward-backward algorithm over feasible BIOES paths, for the loss and for confidence."""

from typing import NamedTuple

import numpy as np

from twigline.model.arrays import Array, Floats, Ints
from twigline.model.compiled import compiled
from twigline.model.greedy.bioes import Lattice, unsigned_offsets, within_chunks

_NEGLIGIBLE = 1e-9  # Of one closing tag's weight against all of them.


class Posterior(NamedTuple):
    """How a given path compares with all feasible ones."""

    log_probability: Floats  # [rows]
    chunk_probability: Floats  # [places]: of the path's chunk, at the place where it ends
    # The gradients of minus the summed log probabilities.
    score_gradient: Floats
    transition_gradient: Floats


def posterior(scores: Floats, transitions: Floats, lattice: Lattice, path: Ints) -> Posterior:
    shifted = np.maximum(scores - scores.max(axis=1, keepdims=True), np.float32(-80))
    weights = np.exp(transitions.astype(np.float64))
    return Posterior(*_posterior(np.exp(shifted), weights, within_chunks(weights), *lattice, path))


@compiled
def _forward(
    emissions: Floats, weights: Floats, within: Floats, score_rows: Ints, is_word: Array
) -> tuple[Floats, Floats, Floats]:
    """Weights of the prefixes with a chunk and of the one without, and each step's scale."""
    tags, length = len(weights), len(score_rows)
    single, outside, end, inside = unsigned_offsets(tags)
    alpha, chunkless, scales = (
        np.zeros((length + 1, tags)),
        np.ones(length + 1),
        np.ones(length + 1),
    )
    for step in range(length):
        before, now, emitted = alpha[step], alpha[step + 1], emissions[score_rows[step]]
        for tag in range(outside):
            now[tag] = chunkless[step] * weights[outside, tag]
        for source in range(single, inside):
            weight = before[source]
            if weight > 0:
                for tag in range(end):
                    now[tag] += weight * weights[source, tag]
        for label in range(single):
            begun, going = before[label], before[inside + label]
            now[end + label] = begun * within[0, label] + going * within[1, label]
            now[inside + label] = begun * within[2, label] + going * within[3, label]
            now[single + label] *= is_word[step]
        total = still_chunkless = chunkless[step] * weights[outside, outside] * emitted[outside]
        for tag in range(np.uint64(tags)):
            now[tag] *= emitted[tag]
            total += now[tag]
        closed, shrink = 0.0, 1 / total
        for tag in range(np.uint64(tags)):
            now[tag] *= shrink
        for source in range(single, inside):
            closed += now[source]
        for source in range(single, inside):
            now[source] *= now[source] > closed * _NEGLIGIBLE
        chunkless[step + 1], scales[step] = still_chunkless * shrink, total
    scales[length] = 0
    for source in range(single, inside):
        scales[length] += alpha[length, source] * weights[source, outside]
    return alpha, chunkless, scales


@compiled
def _posterior(
    emissions: Floats,
    weights: Floats,
    within: Floats,
    score_rows: Ints,
    is_word: Array,
    bounds: Ints,
    path: Ints,
) -> tuple[Floats, Floats, Floats, Floats]:
    tags = len(weights)
    single, outside, end, inside = unsigned_offsets(tags)
    log_probability, chunk_probability = np.zeros(len(bounds) - 1), np.zeros(len(path))
    score_gradient = np.zeros(emissions.shape, np.float32)
    # Expected transition counts, each still to be multiplied by its weight.
    uses, within_uses = np.zeros((tags, tags)), np.zeros(within.shape)
    path_uses = np.zeros((tags, tags))
    beta, ahead = np.zeros(tags), np.zeros(tags)

    for row in range(len(bounds) - 1):
        first, last = bounds[row], bounds[row + 1]
        alpha, chunkless, scales = _forward(
            emissions, weights, within, score_rows[first:last], is_word[first:last]
        )
        # `ahead` is the weight of each next tag with all that follows. At the edge, only O.
        ahead[:] = 0
        ahead[outside], chunkless_ahead = 1 / scales[-1], 0.0
        next_tag, chunk_end, chunk_weight = np.int64(outside), 0, 0.0
        for step in range(last - first, -1, -1):
            now = alpha[step]
            for source in range(single, inside):
                total, weight = 0.0, now[source]
                if weight > 0:
                    for tag in range(end):
                        total += weights[source, tag] * ahead[tag]
                        uses[source, tag] += weight * ahead[tag]
                beta[source] = total
            chunkless_beta = weights[outside, outside] * chunkless_ahead
            uses[outside, outside] += chunkless[step] * chunkless_ahead
            for tag in range(outside):
                chunkless_beta += weights[outside, tag] * ahead[tag]
                uses[outside, tag] += chunkless[step] * ahead[tag]
            for kind, origin in ((0, np.uint64(0)), (1, inside)):
                for label in range(single):
                    ending, going = ahead[end + label], ahead[inside + label]
                    beta[origin + label] = (
                        within[kind, label] * ending + within[kind + 2, label] * going
                    )
                    within_uses[kind, label] += now[origin + label] * ending
                    within_uses[kind + 2, label] += now[origin + label] * going

            place = first + step - 1
            chosen = path[place] if step else np.int64(outside)
            path_uses[chosen, next_tag] += 1
            log_probability[row] += np.log(weights[chosen, next_tag] / scales[step])
            if not step:
                break
            own, shrink = np.uint64(score_rows[place]), 1 / scales[step - 1]
            log_probability[row] += np.log(emissions[own, chosen])
            for tag in range(np.uint64(tags)):
                score_gradient[own, tag] += now[tag] * beta[tag]
                ahead[tag] = beta[tag] * emissions[own, tag] * shrink
            for label in range(single):
                ahead[single + label] *= is_word[place]
            score_gradient[own, outside] += chunkless[step] * chunkless_beta
            score_gradient[own, chosen] -= 1
            chunkless_ahead = chunkless_beta * emissions[own, outside] * shrink

            if single <= chosen < inside:
                chunk_end, chunk_weight = place, beta[chosen]
            else:
                chunk_weight *= weights[chosen, next_tag]
            if chosen < outside:
                chunk_probability[chunk_end] = now[chosen] * chunk_weight
            chunk_weight *= emissions[own, chosen] * shrink
            next_tag = chosen

    for label in range(single):
        uses[label, end + label], uses[inside + label, end + label] = (
            within_uses[0, label],
            within_uses[1, label],
        )
        uses[label, inside + label] = within_uses[2, label]
        uses[inside + label, inside + label] = within_uses[3, label]
    return log_probability, chunk_probability, score_gradient, uses * weights - path_uses
