"""Made-up trees and text."""

import random

_WORDS = {
    "DT": "the a every",
    "JJ": "red old quiet",
    "NN": "cat boat lamp farmer",
    "PRP": "she he",
    "VBD": "saw painted found",
    "IN": "near behind",
}
_RULES = {
    "S": ["NP VP"],
    "NP": ["DT NN", "DT JJ NN", "PRP"],
    "VP": ["VBD NP", "VBD NP PP"],
    "PP": ["IN NP"],
}


def toy_trees(count, seed=0):
    chance = random.Random(seed)

    def grow(symbol):
        if symbol in _WORDS:
            return f"({symbol} {chance.choice(_WORDS[symbol].split())})"
        return f"({symbol} {' '.join(map(grow, chance.choice(_RULES[symbol]).split()))})"

    return [f"(TOP {grow('S')})" for _ in range(count)]


def random_tree(chance, length):
    """Any shape, with unary chains."""

    def grow(size, must_label):
        if size == 1:
            inner = f"({chance.choice(['NN', 'VB', 'IN'])} w{chance.randrange(9)})"
        else:
            cuts = [0, *sorted(chance.sample(range(1, size), chance.randint(1, size - 1))), size]
            inner = " ".join(grow(cuts[i + 1] - cuts[i], False) for i in range(len(cuts) - 1))
        for _ in range(chance.randint(int(must_label or size > 1), 2)):
            inner = f"({chance.choice(['NP', 'VP', 'S'])} {inner})"
        return inner

    return f"(TOP {grow(length, True)})"


SENTENCES = [
    "She saw her duck.",
    "After the long meeting had ended, the three tired members of the board walked slowly home.",
    "Cats nap.",
    "The tall girl with the red kite ran home.",
    "Why did the ferry leave so early?",
    "ok see u at 5",
    "“We can’t stay,” he said (twice).",
    "Stop!",
]
