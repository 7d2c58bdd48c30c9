import re

import pytest

from twigline import Tree
from twigline.training.parentheses import reunite_brackets


def tree(sketch):
    """< and > stand for the brackets, and any lower-case word for a noun."""
    sketch = re.sub(r"[a-z]+", r"(NN \g<0>)", sketch)
    return Tree.from_string(sketch.replace("<", "(-LRB- -LRB-)").replace(">", "(-RRB- -RRB-)"))


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        ("(S (NP a < (PRN b)) > c)", "(S (NP a (PRN < b >)) c)"),
        ("(S (NP a < (NP b < (NP c))) > > d)", "(S (NP a < (NP b < (NP c) >) >) d)"),
        ("(S < (NP (NP a) > b) c)", "(S (NP < (NP a) > b) c)"),
        ("(S (NP a <) b c (VP > d))", "(S (NP a) < b c > (VP d))"),
        ("(S (NP a (PRN < (NP b) >)) c)", "(S (NP a (PRN < (NP b) >)) c)"),
        ("(S (NP (NP a < b) >) c)", "(S (NP a < b >) c)"),
        ("(S (LST a >) (NP b <))", "(S (LST a >) (NP b <))"),
    ],
)
def test_a_constituent_holds_both_brackets_or_neither(given, wanted):
    assert reunite_brackets(tree(given)) == tree(wanted)
