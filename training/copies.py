"""Altered copies of English trees, for the kinds of writing that treebanks have little of."""

from collections.abc import Iterator
from dataclasses import replace
from random import Random

from twigline.model.heads import PUNCTUATION_TAGS
from twigline.model.tree import Tree
from twigline.model.words import normal_words
from twigline.training.recipe import Source

_ARTICLES = {"a", "an", "the"}
_SMALL_WORDS = _ARTICLES | {"and", "as", "at", "by", "for", "in", "of", "on", "or", "to"}
_AUXILIARIES = {"am", "is", "are", "has", "have", "does", "do", "'m", "'s", "'re", "'ve"}
_CHAT_SPELLINGS = {
    **{clitic: clitic.replace("'", "") for clitic in ("n't", "'m", "'s", "'re", "'ve")},
    **{"you": "u", "your": "ur", "are": "r", "please": "pls", "thanks": "thx", "because": "cuz"},
}
_EXCERPT_WORDS = 12


def copies(tree: Tree, source: Source, chance: Random) -> Iterator[Tree]:
    if chance.random() < source.casual:
        yield _casual(tree, chance)
    if chance.random() < source.headlines:
        yield _in_capitals(tree, chance)
    if chance.random() < source.excerpts:
        tree = replace(tree, words=normal_words(tree.words))
        short = [
            node
            for node, start in enumerate(tree.starts)
            if 1 < tree.ends[node] - start <= _EXCERPT_WORDS
        ]
        for fits, rewrite in ((_is_bare_verb_phrase, _command), (_is_present_clause, _headline)):
            if nodes := [node for node in short if fits(tree, node)]:
                yield rewrite(_excerpt(tree, chance.choice(nodes)), chance)


def _casual(tree: Tree, chance: Random) -> Tree:
    """The tree as someone in a hurry might type it."""
    style = chance.random()
    if style < 0.35:
        tree = tree.keeping([tag not in PUNCTUATION_TAGS for tag in tree.tags])
    elif style < 0.8:
        tree = tree.keeping([tag != "." for tag in tree.tags])
    if chance.random() < 0.75 or style >= 0.8:
        words = [word.lower() for word in normal_words(tree.words)]
        if chance.random() < 0.3:
            words = [_CHAT_SPELLINGS.get(word, word) for word in words]
        tree = replace(tree, words=words)
    return tree


def _in_capitals(tree: Tree, chance: Random) -> Tree:
    """The tree with capitals that say nothing about which words are names."""
    tree = tree.keeping([word != "." for word in tree.words])
    words, style = normal_words(tree.words), chance.random()
    if style < 0.3:
        return replace(tree, words=[word.upper() for word in words])
    small = {"n't"} | (_SMALL_WORDS if style < 0.8 else set())
    return replace(tree, words=[word if word in small else _capital(word) for word in words])


def _is_bare_verb_phrase(tree: Tree, node: int) -> bool:
    return tree.labels[node] == "VP" and tree.tags[tree.starts[node]] == "VB"


def _command(phrase: Tree, chance: Random) -> Tree:
    """We should [water the plants] -> Water the plants."""
    stop = ["."] if chance.random() < 0.7 else []
    words = [_capital(phrase.words[0]), *phrase.words[1:], *stop]
    labels, starts, ends = ["S", *phrase.labels], [0, *phrase.starts], [len(words), *phrase.ends]
    return Tree(words, phrase.tags + stop, labels, starts, ends)


def _is_present_clause(tree: Tree, node: int) -> bool:
    if tree.labels[node : node + 2] != ["S", "NP"] or tree.starts[node + 1] != tree.starts[node]:
        return False
    verb = tree.ends[node + 1]
    return (
        verb < tree.ends[node]
        and tree.tags[verb - 1].startswith("NN")
        and tree.tags[verb] in ("VBZ", "VBP")
        and tree.words[verb].lower() not in _AUXILIARIES
    )


def _headline(clause: Tree, chance: Random) -> Tree:
    """If [the court blocks a merger] -> Court blocks merger"""
    clause = clause.keeping(
        [
            tag != "." and not (tag == "DT" and word.lower() in _ARTICLES)
            for word, tag in zip(clause.words, clause.tags, strict=True)
        ]
    )
    clause = replace(clause, words=[_capital(clause.words[0]), *clause.words[1:]])
    return _in_capitals(clause, chance) if chance.random() < 0.4 else clause


def _excerpt(tree: Tree, node: int) -> Tree:
    inside = range(tree.starts[node], tree.ends[node])
    tree = tree.splicing([other < node for other in range(len(tree.labels))])
    return tree.keeping([word in inside for word in range(len(tree.words))])


def _capital(word: str) -> str:
    return word[:1].upper() + word[1:]
