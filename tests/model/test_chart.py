import itertools
from functools import cache

import numpy as np
import pytest

from twigline.model.arrays import ints, log_sum_exp
from twigline.model.chart.engine import ScoredSpans
from twigline.model.chart.rule_engine import ScoredRules
from twigline.model.chart.rules import RuleGrammar
from twigline.model.chart.span_engine import overlapping_windows
from twigline.model.chart.spans import EXACT_WORDS, span_chart
from twigline.model.labels import Inventory


@cache
def all_trees(start, end, is_root=True):
    """Each is its (label, start, end) nodes in pre-order, with two labels."""
    insides = [()] if end - start == 1 else []
    for count in range(1, end - start):
        for cuts in itertools.combinations(range(start + 1, end), count):
            parts = [all_trees(*span, False) for span in itertools.pairwise([start, *cuts, end])]
            insides += [sum(children, ()) for children in itertools.product(*parts)]
    trees = [((label, start, end), *inside) for label in range(2) for inside in insides]
    return [*trees, ()] if end - start == 1 and not is_root else trees


def span_model(length, chance):
    chart, tags = span_chart(length), np.zeros(length, np.int64)
    scores = chance.normal(0, 2, (len(chart.starts), 2))
    of_span = dict(zip(zip(chart.starts, chart.ends, strict=True), scores, strict=True))
    trees = {
        (tuple(tags), nodes): sum(of_span[start, end][label] for label, start, end in nodes)
        for nodes in all_trees(0, length)
    }
    return ScoredSpans(scores, tags), trees


@cache
def full_grammar(length):
    inventory = Inventory(["a", "b"], ["X", "Y"])
    grammar = RuleGrammar(inventory)
    derivations = {
        (tags, nodes): grammar.derivation(ints(tags), ints(nodes))
        for tags in itertools.product(range(2), repeat=length)
        for nodes in all_trees(0, length)
    }
    keys = np.unique(grammar.key(np.concatenate([*derivations.values()])))
    return RuleGrammar(inventory, keys), derivations


def rule_model(length, chance):
    (grammar, derivations), chart = full_grammar(min(length, 3)), span_chart(min(length, 3))
    alive = np.ones((len(chart.starts), grammar.top), np.bool_)
    alive[chart.ends - chart.starts > 1, : grammar.first_chain] = False
    alive[chart.ends - chart.starts == 1, grammar.first_rest :] = False
    forest, rules = grammar.forest(chart, alive, next(iter(derivations.values())))
    scores = chance.normal(0, 1, len(rules))
    of_rule = dict(zip(map(tuple, rules), scores, strict=True))
    trees = {
        tree: sum(of_rule[tuple(rule)] for rule in grammar.numbered(derivation))
        for tree, derivation in derivations.items()
    }
    return ScoredRules(forest, rules, scores), trees


@pytest.fixture(params=itertools.product([span_model, rule_model], [1, 2, 3, 4], range(3)))
def model(request):
    make, length, seed = request.param
    return make(length, np.random.default_rng([length, seed]))


def assert_ranked(found, trees, k):
    expected = sorted(trees, key=trees.get, reverse=True)[:k]
    assert [(tuple(tags), tuple(map(tuple, nodes))) for _, tags, nodes in found] == expected
    assert [score for score, *_ in found] == pytest.approx([*map(trees.get, expected)], abs=1e-6)


@pytest.mark.parametrize("k", [1, 2, 50])
def test_best_trees_match_enumeration(model, k):
    chart, trees = model
    assert_ranked(chart.best(k, ()), trees, k)


def test_partition_function_and_marginals_match_enumeration(model):
    chart, trees = model
    log_partition = log_sum_exp(np.array([*trees.values()]))
    nodes = sorted({node for _, own in trees for node in own})
    shares = [(own, np.exp(score - log_partition)) for (_, own), score in trees.items()]
    found, marginals = chart.marginals(ints(nodes))
    assert found == pytest.approx(log_partition)
    expected = [sum(share for own, share in shares if node in own) for node in nodes]
    np.testing.assert_allclose(marginals, expected, atol=1e-9)


@pytest.mark.parametrize("k", [1, 5])
def test_constrained_search_matches_enumeration(model, k):
    chart, trees = model
    length = len(next(iter(trees))[0])
    for required in ([(0, 1)], [(max(length - 2, 0), length), (length - 1, length)]):
        allowed = {
            tree: score
            for tree, score in trees.items()
            if set(required) <= {node[1:] for node in tree[1]}
        }
        assert_ranked(chart.best(k, required), allowed, k)


def test_a_long_sentences_chart_is_no_larger_than_the_largest_exact_one():
    assert len(span_chart(2000).starts) <= 1.1 * len(span_chart(EXACT_WORDS).starts)


@pytest.mark.parametrize("length", [3, 16, 17, 31, 100])
def test_windows_keep_each_piece_once_and_with_context(length):
    kept = []
    for _, _, offset, size, keep_from, keep_to in overlapping_windows([0, length], 16):
        assert size <= 16
        assert keep_from == 0 or keep_from > offset
        assert keep_to == length or keep_to < offset + size
        kept += range(keep_from, keep_to)
    assert kept == [*range(length)]
