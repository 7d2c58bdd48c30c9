from random import Random

from twigline import Tree
from twigline.training.copies import copies
from twigline.training.recipe import Source


def all_copies(brackets, **shares):
    tree, source = Tree.from_string(brackets), Source(path="unread", **shares)
    return {str(copy) for seed in range(200) for copy in copies(tree, source, Random(seed))}


def test_a_command_is_cut_from_a_bare_verb_phrase():
    tree = "(S (NP (PRP We)) (VP (MD should) (VP (VB water) (NP (PRP them)))) (. .))"
    assert all_copies(tree, excerpts=1) == {
        "(TOP (S (VP (VB Water) (NP (PRP them)))))",
        "(TOP (S (VP (VB Water) (NP (PRP them))) (. .)))",
    }


def test_a_headline_is_cut_from_a_clause_and_loses_its_articles():
    tree = "(SBAR (IN If) (S (NP (DT the) (NN court)) (VP (VBZ blocks) (NP (DT a) (NN sale)))))"
    assert all_copies(tree, excerpts=1) == {
        "(TOP (S (NP (NN Court)) (VP (VBZ blocks) (NP (NN sale)))))",
        "(TOP (S (NP (NN Court)) (VP (VBZ Blocks) (NP (NN Sale)))))",
        "(TOP (S (NP (NN COURT)) (VP (VBZ BLOCKS) (NP (NN SALE)))))",
    }


def test_casual_copies_keep_their_brackets():
    assert all_copies("(S (NP (PRP You)) (VP (VBP ’re) (ADJP (JJ late))) (. !))", casual=1) == {
        f"(TOP (S (NP (PRP {you})) (VP (VBP {are}) (ADJP (JJ late))){stop}))"
        for you, are, stop in [
            ("You", "’re", ""),
            ("you", "'re", ""),
            ("you", "'re", " (. !)"),
            ("u", "re", ""),
            ("u", "re", " (. !)"),
        ]
    }


def test_there_are_no_copies_unless_asked_for():
    assert not all_copies("(S (VP (VB Go) (ADVP (RB home))))")
