"""Token and sentence F1 on Universal Dependencies files, by exact character spans.

python benchmarks/segmentation.py corpora/ud/ewt/dev.conllu corpora/ud/gum/dev.conllu
"""

import sys
from pathlib import Path

from twigline.model.segments import join, segment_text
from twigline.training.conllu import read_paragraphs


def f1(gold, found):
    return 200 * len(gold & found) / (len(gold) + len(found))


def measure(path):
    gold_tokens, gold_sentences, tokens, sentences = set(), set(), set(), set()
    for number, paragraph in enumerate(read_paragraphs(path)):
        _, bounds, starts, ends, _ = join([*segment_text([paragraph.text])])
        gold_tokens |= {(number, *span) for span in paragraph.tokens}
        gold_sentences |= {(number, *span) for span in paragraph.sentences}
        tokens |= {(number, *span) for span in zip(starts, ends, strict=True)}
        spans = zip(starts[bounds[:-1]], ends[bounds[1:] - 1], strict=True)
        sentences |= {(number, *span) for span in spans}
    return f1(gold_tokens, tokens), f1(gold_sentences, sentences)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print("{}: tokens {:.2f}, sentences {:.2f}".format(name, *measure(Path(name))))
