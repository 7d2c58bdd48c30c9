import pytest

from twigline import Tree
from twigline.training.questions import restore_verb_phrases


def question(clause):
    return Tree.from_string(f"(SBARQ (WHNP (WP Who)) (SQ {clause}) (. ?))")


@pytest.mark.parametrize("clause", ["(VBD rang)", "(VBZ rings) (NP (DT the) (NN bell))"])
def test_a_main_verb_gets_its_phrase_once(clause):
    wanted = question(f"(VP {clause})")
    assert restore_verb_phrases(question(clause)) == restore_verb_phrases(wanted) == wanted


@pytest.mark.parametrize(
    "clause", ["(VBZ ’s) (NP (DT that))", "(VBD did) (NP (PRP you)) (VP (VB see))"]
)
def test_an_inverted_verb_stays_where_it_is(clause):
    assert restore_verb_phrases(question(clause)) == question(clause)
