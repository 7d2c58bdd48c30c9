import pytest

from twigline import Tree
from twigline.training.tags import restore_penn_tags


@pytest.mark.parametrize(
    ("word", "given", "wanted"),
    [
        ("1999", "NN", "CD"),
        ("10:45", "NN", "CD"),
        ("B12", "NN", "NN"),
        ("3", "LS", "LS"),
        ("Which", "WP", "WDT"),
        ("who", "WP", "WP"),
        ("PM", "FW", "NN"),
        ("am", "VBP", "VBP"),
        (",", ".", ","),
        ("?", ",", "."),
        ("—", ",", ":"),
        ("-", "HYPH", "HYPH"),
    ],
)
def test_only_tags_that_depart_from_penns_change(word, given, wanted):
    tree = restore_penn_tags(Tree.from_string(f"(NP ({given} {word}))"))
    assert str(tree) == f"(TOP (NP ({wanted} {word})))"
