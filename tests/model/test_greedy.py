import itertools
import random

import numpy as np
import pytest
from toy import random_tree

from twigline import Tree
from twigline.model.arrays import bounds_of, ints, log_sum_exp
from twigline.model.brackets import TreeArrays
from twigline.model.greedy.bioes import Lattice, Viterbi, tag_names
from twigline.model.greedy.crf import posterior
from twigline.model.greedy.memory import keep_share, recall
from twigline.model.greedy.rows import Grammar, Rows
from twigline.model.labels import Inventory, merge_chains

NAMES = tag_names(["X", "Y"])
OUTSIDE = NAMES.index("O")


def is_feasible(path, is_word):
    names = [NAMES[tag] for tag in path]
    for before, after in itertools.pairwise(["O", *names, "O"]):
        if (before[0] in "BI") != (after[0] in "IE"):
            return False
        if before[0] in "BI" and before[1:] != after[1:]:
            return False
    singles_on_words = all(
        word or name[0] != "S" for name, word in zip(names, is_word, strict=True)
    )
    return singles_on_words and set(names) != {"O"}


def row(seed):
    """Random scores, and every feasible path with its score."""
    chance = np.random.default_rng(seed)
    length = seed % 4 + 1
    is_word = (chance.random(length) < 0.6) | (length == 1)
    scores = chance.normal(0, 3, (length, len(NAMES))).astype(np.float32)
    scores[:, OUTSIDE] += seed % 3 * 4  # Often the best path of all would have no chunk.
    transitions = chance.normal(0, 2, (len(NAMES),) * 2).astype(np.float32)
    paths = {
        path: float(scores[range(length), path].sum())
        + sum(float(transitions[pair]) for pair in itertools.pairwise([OUTSIDE, *path, OUTSIDE]))
        for path in itertools.product(range(len(NAMES)), repeat=length)
        if is_feasible(path, is_word)
    }
    return scores, transitions, Lattice(np.arange(length), is_word, ints([0, length])), paths


@pytest.mark.parametrize("seed", range(48))
def test_viterbi_finds_the_best_feasible_path(seed):
    scores, transitions, lattice, paths = row(seed)
    assert tuple(Viterbi(transitions)(scores, lattice)) == max(paths, key=paths.get)


@pytest.mark.parametrize("seed", range(24))
def test_forward_backward_matches_enumeration(seed):
    scores, transitions, lattice, paths = row(seed)
    log_partition = log_sum_exp(np.array([*paths.values()]))
    shares = {path: np.exp(score - log_partition) for path, score in paths.items()}
    chosen = random.Random(seed).choice([*paths])
    of_scores, of_transitions = np.zeros(scores.shape), np.zeros(transitions.shape)
    for path, share in shares.items():
        weight = share - (path == chosen)
        of_scores[range(len(path)), path] += weight
        for pair in itertools.pairwise([OUTSIDE, *path, OUTSIDE]):
            of_transitions[pair] += weight

    found = posterior(scores, transitions, lattice, ints(chosen))
    assert found.log_probability[0] == pytest.approx(paths[chosen] - log_partition, abs=1e-4)
    np.testing.assert_allclose(found.score_gradient, of_scores, atol=1e-4)
    np.testing.assert_allclose(found.transition_gradient, of_transitions, atol=1e-4)
    for end, tag in enumerate(chosen):
        start = max(at for at in range(end + 1) if NAMES[chosen[at]][0] in "BSO")
        if NAMES[tag][0] in "ES":
            chunk = slice(start, end + 1)
            expected = sum(share for path, share in shares.items() if path[chunk] == chosen[chunk])
            assert found.chunk_probability[end] == pytest.approx(expected, abs=1e-4)


def test_peeling_trees_and_replaying_their_tags_gives_them_back():
    chance = random.Random(0)
    lines = [random_tree(chance, chance.randint(1, 12)) for _ in range(200)]
    trees = [merge_chains(Tree.from_string(line)) for line in lines]
    inventory = Inventory(
        ["IN", "NN", "VB"], sorted({*itertools.chain(*(t.labels for t in trees))})
    )
    gold = TreeArrays(
        [word for tree in trees for word in tree.words],
        bounds_of([len(tree.words) for tree in trees]),
        ints([inventory.tags.index(tag) for tree in trees for tag in tree.tags]),
        bounds_of([len(tree.labels) for tree in trees]),
        ints([inventory.chains.index(label) for tree in trees for label in tree.labels]),
        ints([start for tree in trees for start in tree.starts]),
        ints([end for tree in trees for end in tree.ends]),
    )
    rows = Rows(gold.word_bounds, gold.tags, Grammar(inventory), 3)
    while not rows.finished:
        rows.merge(rows.oracle(gold))
    replayed = inventory.trees(inventory.expand(rows.trees(gold.words)[0])[0])
    assert [*map(str, replayed)] == lines


def test_recall_is_a_weighted_sum_of_the_sentence_on_one_side():
    signals = np.random.default_rng(0).normal(size=(7, 4)).astype(np.float32)
    keep, values = np.vectorize(keep_share)(signals[:, :2]), signals[:, 2:]
    memories = recall(signals, ints([0, 3, 7]))
    for word in range(3, 7):
        past = [
            (1 - keep[i, 0]) * values[i, 0] * keep[i + 1 : word, 0].prod() for i in range(3, word)
        ]
        ahead = [
            (1 - keep[i, 1]) * values[i, 1] * keep[word + 1 : i, 1].prod()
            for i in range(word + 1, 7)
        ]
        np.testing.assert_allclose(memories[word], [sum(past), sum(ahead)], atol=1e-5)
