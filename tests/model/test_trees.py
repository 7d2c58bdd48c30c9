import random
from xml.etree import ElementTree

import nltk
import numpy as np
import pytest
from toy import random_tree

from twigline import InputError, Sentence, Tree
from twigline.model.cleaning import clean_english
from twigline.model.measures import Metrics, measure
from twigline.model.scoring import Score
from twigline.model.segments import segment_tokens
from twigline.model.treebank import numbered_trees

BOX = Tree.from_string(
    "(S (NP (NP (DT The) (JJ big) (NN box)) (PP (IN of) (NP (NNS nails)))) (VP (VBD fell)) (. .))"
)


def sentence_of(tree):
    _, _, starts, ends, (text,) = segment_tokens([tree.words])
    return Sentence(tree, text, starts, ends)


def read(text):
    return [tree for _, tree in numbered_trees(text.splitlines(), "a.mrg")]


@pytest.mark.parametrize("wrapper", ["( {} )", "(ROOT {})", "(TOP\n\t{}\n)", "(({}))", "{}"])
def test_any_root_wrapper_is_read(wrapper):
    assert [*map(str, read(wrapper.format("(NP (NN a))")))] == ["(TOP (NP (NN a)))"]


@pytest.mark.parametrize(
    "broken", ["(S (NN a)", "(S (NN a)))", "(S (NN a b))", "(S (NP) (NN a))", "words alone"]
)
def test_a_malformed_tree_names_its_file_and_line(broken):
    with pytest.raises(InputError, match=r"a\.mrg, line 3"):
        read(f"(S (NN fine))\n\n{broken}")


def test_published_quirks_are_cleaned():
    (tree,) = read(
        """( (TITLE (S (CODE <turn>) (NP-SBJ-1 (-NONE- *)) (" ") (VP (VB Go) (CODE <bracket>)
        (PP-DIR (TO to) (NP (PRO$ my) (NN bed))) (CODE <$$bracket>)) (" ") (SU /))) )"""
    )
    assert str(clean_english(tree)) == (
        '(TOP (S (`` ") (VP (VB Go) (-LRB- -LSB-) (PP (IN to) (NP (PRP$ my) (NN bed))) '
        "(-RRB- -RSB-)) ('' \")))"
    )


def test_every_form_of_a_tree_reads_back():
    chance = random.Random(0)
    for line in (random_tree(chance, chance.randint(1, 9)) for _ in range(100)):
        tree = Tree.from_string(line)
        assert str(tree) == line
        assert Tree.from_string(tree.pretty()) == tree
        assert tree.to_nltk() == nltk.Tree.fromstring(line)


def test_depth_is_no_problem():
    tree = Tree.from_string("(S (NN a) " * 3000 + ")" * 3000)
    assert measure(tree).depth == 3000
    assert tree.svg().count('class="node"') == 3000
    assert Tree.from_string(tree.pretty()) == tree


def test_constituents_have_heads_and_parents():
    found = [(c.label, c.text, BOX.words[c.head], c.parent) for c in sentence_of(BOX).constituents]
    assert found == [
        ("S", "The big box of nails fell .", "fell", None),
        ("NP", "The big box of nails", "box", 0),
        ("NP", "The big box", "box", 1),
        ("PP", "of nails", "of", 1),
        ("NP", "nails", "nails", 3),
        ("VP", "fell", "fell", 0),
    ]


@pytest.mark.parametrize(
    ("level", "expected"),
    [
        ("all", [("The big box of nails", None), ("The big box", 0), ("nails", 0)]),
        ("outermost", [("The big box of nails", None)]),
        ("innermost", [("The big box", None), ("nails", None)]),
    ],
)
def test_phrases_by_level(level, expected):
    assert [(c.text, c.parent) for c in sentence_of(BOX).phrases("NP", level=level)] == expected


def test_metrics_of_the_worked_example():
    yngve, frazier = [4, 3, 2, 2, 1, 0], [3.5, 0, 0, 1, 1, 1]
    assert measure(BOX) == Metrics(
        6, 4, np.mean(yngve), np.mean(frazier), 1, {"S": 1, "NP": 3, "PP": 1, "VP": 1}
    )


def test_yngve_counts_right_siblings_up_to_the_root():
    chance = random.Random(1)
    for line in (random_tree(chance, chance.randint(1, 9)) for _ in range(50)):
        tree = nltk.Tree.fromstring(line)
        scores = [
            sum(len(tree[path[:depth]]) - 1 - path[depth] for depth in range(len(path)))
            for path in tree.treepositions("leaves")
        ]
        assert measure(Tree.from_string(line)).yngve == pytest.approx(np.mean(scores))


def test_words_stay_text_in_a_drawing():
    words = ["<script>alert(1)</script>", "&amp;\"'"]
    drawing = ElementTree.fromstring(Tree(words, ["NN", "NN"], ["NP"], [0], [2])._repr_svg_())
    assert {each.tag.partition("}")[2] for each in drawing.iter()} == {
        "svg",
        "rect",
        "g",
        "path",
        "text",
    }
    assert set(words) < set(drawing.itertext())


def test_scoring_follows_evalb():
    score = Score()
    gold = "(S (NP-SBJ (-NONE- *)) (VP (VB Give) (PRT (RP up)) (NP (NP (NN it)))) (. .))"
    test = "(S (VP (VB Give) (ADVP (RB up)) (NP (NN it)) (. .)))"
    score.add(Tree.from_string(gold), Tree.from_string(test))
    score.add(Tree.from_string(gold), Tree.from_string(test.replace("Give", "Take")))
    assert (score.recall, score.precision, score.errors) == (80, 100, 1)
    assert score.tagging == pytest.approx(200 / 3)
