"""The greedy loop in slow motion: what each iteration saw and chose for one sentence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from twigline.model.arrays import ints
from twigline.model.greedy.bioes import tag_names
from twigline.model.greedy.engine import GreedyEngine
from twigline.model.greedy.rows import CHAIN, FIRST, LAST
from twigline.model.labels import CHAIN_JOINER, Inventory

_LEAST_SHOWN = 0.05


@dataclass
class Ancestor:
    """`scores` are the CRF's marginal probabilities of its iteration's tags."""

    label: str
    token_start: int
    token_end: int
    chosen: str
    scores: list[float]


@dataclass
class Iteration:
    """`tags` are those that were chosen or came near it."""

    tags: list[str]
    ancestors: list[Ancestor]


def iterations(engine: GreedyEngine, inventory: Inventory, words: Sequence[str]) -> list[Iteration]:
    chains = [chain.replace(CHAIN_JOINER, "+") for chain in inventory.chains]
    names, found = tag_names(chains), []
    rows, steps = engine.begin(words, ints([0, len(words)]))
    for _, scores, path in steps:
        # The loss's gradient is each tag's marginal, less one on the chosen path.
        shares = engine.posterior(rows, scores, path).score_gradient.astype(float)
        shares[np.arange(len(path)), path] += 1
        likely = {*path.tolist(), *np.flatnonzero(shares.max(axis=0) > _LEAST_SHOWN).tolist()}
        shown = sorted(likely, key=lambda tag: (names[tag][2:], "OSBIE".index(names[tag][0])))
        ancestors = [
            Ancestor(
                inventory.tags[rows.tags[at]] if at < len(words) else chains[rows.facts[at, CHAIN]],
                int(rows.facts[at, FIRST]),
                int(rows.facts[at, LAST]) + 1,
                names[tag],
                share[shown].round(3).tolist(),
            )
            for at, tag, share in zip(rows.ancestors, path, shares, strict=True)
        ]
        found.append(Iteration([names[tag] for tag in shown], ancestors))
        rows.merge(path)
    return found
