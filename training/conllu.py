"""Paragraphs of raw text with gold tokens, tags and sentences, from CoNLL-U files."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from twigline.model.files import read_lines


@dataclass
class Paragraph:
    """Its sentences are joined by spaces. A multiword token counts as its words."""

    text: str = ""
    tokens: list[tuple[int, int]] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    sentences: list[tuple[int, int]] = field(default_factory=list)


def read_paragraphs(path: Path) -> Iterator[Paragraph]:
    paragraph, at = Paragraph(), 0
    for line in read_lines(path):
        if line.startswith(("# newpar", "# newdoc")) and paragraph.text:
            yield paragraph
            paragraph = Paragraph()
        elif line.startswith("# text = "):
            paragraph.text += " " * bool(paragraph.text)
            at = len(paragraph.text)
            paragraph.text += line.removeprefix("# text = ").strip()
            paragraph.sentences.append((at, len(paragraph.text)))
        elif (fields := line.split("\t"))[0].isdigit():
            start = paragraph.text.find(fields[1], at)
            if start >= 0:
                at = start + len(fields[1])
                paragraph.tokens.append((start, at))
                paragraph.tags.append(fields[4])
    if paragraph.text:
        yield paragraph
