"""Half of MASC attaches brackets wherever its markup fell, and a model would learn to do so too."""

from collections.abc import Iterator

from twigline.model.tree import Tree


def reunite_brackets(tree: Tree) -> Tree:
    """(NP tea -LRB- (PRN hot)) -RRB- -> (NP tea (PRN -LRB- hot -RRB-))

    Only for training. Gold trees are scored as they stand.
    """
    if "-RRB-" not in tree.tags or not tree.labels:
        return tree
    spans = [*zip(tree.starts, tree.ends, strict=True)]
    for opening, closing in _pairs(tree.tags):
        spans = [
            _mended(label, *span, opening, closing)
            for label, span in zip(tree.labels, spans, strict=True)
        ]
    # A node may have grown into a copy of its parent.
    nodes = dict.fromkeys(
        (label, start, end) for label, (start, end) in zip(tree.labels, spans, strict=True)
    )
    ordered = sorted(nodes, key=lambda node: (node[1], -node[2]))
    labels, starts, ends = map(list, zip(*ordered, strict=True))
    return Tree(tree.words, tree.tags, labels, starts, ends)


def _pairs(tags: list[str]) -> Iterator[tuple[int, int]]:
    unclosed = []
    for index, tag in enumerate(tags):
        if tag == "-LRB-":
            unclosed.append(index)
        elif tag == "-RRB-" and unclosed:
            yield unclosed.pop(), index


def _mended(label: str, start: int, end: int, opening: int, closing: int) -> tuple[int, int]:
    if label == "PRN" and (start, end) == (opening + 1, closing):
        return opening, closing + 1
    if start <= opening and end == closing:
        return start, closing + 1
    if start == opening + 1 and end > closing:
        return opening, end
    if start < opening and end == opening + 1:
        return start, opening
    if start == closing and end > closing + 1:
        return closing + 1, end
    return start, end
