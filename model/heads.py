"""Head words, by the rules of Collins (1999), extended to the newer labels."""

from collections.abc import Iterable

import numpy as np

from twigline.model.arrays import Ints, ints
from twigline.model.compiled import compiled

PUNCTUATION_TAGS = frozenset({",", ":", "``", "''", "."})
MARK_TAGS = PUNCTUATION_TAGS | {"-LRB-", "-RRB-", "HYPH", "NFP"}

# Searches, tried in order: `>` looks from the left and `<` from the right, for any of the
# categories joined by `|`. A search keeps the last direction given, and so does the default.
_NOUN_PHRASE = "< NN|NNP|NNPS|NNS|NX|NML|POS|JJR > NP < $|ADJP|PRN CD JJ|JJS|RB|QP"
_RULES = {
    "ADJP": "> NNS QP NN $ ADVP JJ VBN VBG ADJP JJR NP JJS DT FW RBR RBS SBAR RB",
    "ADVP": "< RB RBR RBS FW ADVP TO CD JJR JJ IN NP JJS NN",
    "CONJP": "< CC RB IN",
    "FRAG": "<",
    "LST": "< LS :",
    "NAC": "> NN NNS NNP NNPS NP NAC EX $ CD QP PRP VBG JJ JJS JJR ADJP FW",
    "NML": _NOUN_PHRASE,
    "NP": _NOUN_PHRASE,
    "NX": _NOUN_PHRASE,
    "PP": "< IN TO VBG VBN RP FW > PP",
    "PRT": "< RP",
    "QP": "> $ IN NNS NN JJ RB DT CD QP JJR JJS",
    "RRC": "< VP NP ADVP ADJP PP",
    "S": "> TO IN VP S SBAR ADJP UCP NP",
    "SBAR": "> WHNP WHPP WHADVP WHADJP IN DT S SQ SINV SBAR FRAG",
    "SBARQ": "> SQ S SINV SBARQ FRAG",
    "SINV": "> VBZ VBD VBP VB MD VP S SINV ADJP NP",
    "SQ": "> VBZ VBD VBP VB MD VP SQ",
    "UCP": "<",
    "VP": "> TO VBD VBN MD VBZ VB VBG VBP VP ADJP NN NNS NP",
    "WHADJP": "> CC WRB JJ ADJP",
    "WHADVP": "< CC WRB",
    "WHNP": "> WDT WP WP$ WHADJP WHPP WHNP",
    "WHPP": "< IN TO FW",
}
_NAMES = {*_RULES, *MARK_TAGS, *" ".join(_RULES.values()).replace("|", " ").split()}
# Category 0 is any other name. As a parent it takes its first child that is not punctuation.
_CATEGORIES = {name: number for number, name in enumerate(sorted(_NAMES - {"<", ">"}), 1)}


def _ranks() -> Ints:
    """[parent, child]: the lowest rank is the head. An odd rank prefers the rightmost."""
    ranks = np.full((len(_CATEGORIES) + 1,) * 2, 100)
    ranks[:, [_CATEGORIES[name] for name in MARK_TAGS]] = 102
    for parent, rule in _RULES.items():
        searches: dict[str, int] = {}
        from_right = False
        for order, search in enumerate(rule.split()):
            if search in "<>":
                from_right = search == "<"
            else:
                searches |= dict.fromkeys(search.split("|"), 2 * order + from_right)
        ranks[_CATEGORIES[parent]] += from_right
        for child, rank in searches.items():
            ranks[_CATEGORIES[parent], _CATEGORIES[child]] = rank
    return ranks


HEAD_RANKS = _ranks()


def categories(names: Iterable[str]) -> Ints:
    """Tags or labels, as indices into `HEAD_RANKS`."""
    return ints([_CATEGORIES.get(name, 0) for name in names])


@compiled
def takes_over(rank: int, best_rank: int) -> bool:
    """Whether a child displaces the best of the children to its left."""
    return rank < best_rank or (rank == best_rank and rank % 2 == 1)


@compiled
def heads_and_parents(
    tags: Ints, labels: Ints, starts: Ints, ends: Ints, ranks: Ints
) -> tuple[Ints, Ints]:
    """For each node of one tree, its head word and its parent (-1 at the top)."""
    heads, parents = np.zeros(len(labels), np.int64), np.full(len(labels), -1)
    best_ranks = np.full(len(labels), 1000)
    node, current = 0, -1
    for word in range(len(tags)):
        while node < len(labels) and starts[node] == word:
            parents[node], current = current, node
            node += 1
        category, head = tags[word], word
        while current >= 0:
            if takes_over(ranks[labels[current], category], best_ranks[current]):
                heads[current], best_ranks[current] = head, ranks[labels[current], category]
            if ends[current] > word + 1:
                break
            category, head, current = labels[current], heads[current], parents[current]
    return heads, parents
