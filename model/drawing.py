"""A tree as SVG, with the words along the bottom and each node as low as it can sit."""

import unicodedata
from collections.abc import Sequence
from html import escape

import regex

from twigline.model.tree import Tree

_LEVEL, _MARGIN, _GAP, _LETTER = 38, 16, 14, 8.6
_UNSURE = 0.8
_NOT_IN_XML = regex.compile(r"[\p{Cc}\p{Cs}\ufffe\uffff]")


def draw(tree: Tree, confidence: Sequence[float] | None = None) -> str:
    """Nodes and words carry their token spans in `data-start` and `data-end`."""
    # Words come first in these lists, and then the constituents.
    count = len(tree.words)
    parents = [-1] * (count + len(tree.labels))
    centres, right = [], float(_MARGIN)
    for word, (enclosing, opened) in enumerate(tree.walk()):
        above = enclosing[-1] + count if enclosing else -1
        for node in opened:
            parents[count + node], above = above, count + node
        parents[word] = above
        width = max(
            map(_width, [tree.words[word], tree.tags[word], *(tree.labels[n] for n in opened)])
        )
        centres.append(right + (width + _GAP) / 2)
        right += width + _GAP

    children: list[list[int]] = [[] for _ in parents]
    for child, parent in enumerate(parents):
        if parent >= 0:
            children[parent].append(child)
    centres += [0.0] * len(tree.labels)
    levels = [0] * len(parents)
    for node in reversed(range(count, len(parents))):
        places = [centres[child] for child in children[node]]
        centres[node] = (min(places) + max(places)) / 2
        levels[node] = 1 + max(levels[child] for child in children[node])
    base = _MARGIN + 12 + max(levels, default=0) * _LEVEL
    heights = [base - level * _LEVEL for level in levels]

    shapes = []
    for index, label in enumerate(tree.labels):
        node, style, note = count + index, "", ""
        x, y = centres[node], heights[node]
        if confidence is not None:
            note = f"<title>{confidence[index]:.0%} confident</title>"
            if confidence[index] < _UNSURE:
                style = ' color="#b45309" stroke-dasharray="4 3" data-unsure=""'
        lines = "".join(
            f"M{x:.0f} {y + 6}L{centres[child]:.0f} {y + _LEVEL - 15}V{heights[child] - 14}"
            for child in children[node]
        )
        shapes.append(
            f'<g class="node" data-start="{tree.starts[index]}" '
            f'data-end="{tree.ends[index]}"{style}>{note}'
            f'<path d="{lines}" fill="none" stroke="currentColor" stroke-opacity=".55"/>'
            f'<text x="{x:.0f}" y="{y}" font-weight="600" fill="currentColor">'
            f"{_text(label)}</text></g>"
        )
    for word, (spelling, tag) in enumerate(zip(tree.words, tree.tags, strict=True)):
        x = centres[word]
        shapes.append(
            f'<g class="word" data-start="{word}" data-end="{word + 1}">'
            f'<text x="{x:.0f}" y="{base}" font-size="11" fill="#5b6660">{_text(tag)}</text>'
            f'<text x="{x:.0f}" y="{base + 22}" font-size="15" fill="#16201b">'
            f"{_text(spelling)}</text></g>"
        )
    width, height = round(right + _MARGIN), base + 28 + _MARGIN
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="system-ui, sans-serif" font-size="13" '
        'text-anchor="middle" color="#166046"><rect width="100%" height="100%" fill="#fff"/>'
        f"{''.join(shapes)}</svg>"
    )


def _width(text: str) -> float:
    """A guess, since the reader's font is unknown."""
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return _LETTER * (len(text) + 1.2 * wide + 0.25 * sum(map(str.isupper, text)))


def _text(text: str) -> str:
    return escape(_NOT_IN_XML.sub("_", text))
