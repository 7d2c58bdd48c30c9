"""Training trees, cleaned once into memory-mapped arrays and drawn in batches."""

import hashlib
import json
import random
import shutil
from array import array
from collections import Counter
from collections.abc import Iterator
from importlib.metadata import version
from itertools import islice
from pathlib import Path

import numpy as np

from twigline.model.arrays import Array, Ints, bounds_of, ints, ranges
from twigline.model.brackets import TreeArrays
from twigline.model.cleaning import read_cleaned
from twigline.model.errors import InputError
from twigline.model.labels import CHAIN_JOINER, Inventory, merge_chains
from twigline.model.tree import Tree
from twigline.training.copies import copies
from twigline.training.parentheses import reunite_brackets
from twigline.training.questions import restore_verb_phrases
from twigline.training.recipe import Data, Source, Stage
from twigline.training.tags import restore_penn_tags

_NAMED_COLUMNS = ("words", "tags", "labels")
_COLUMNS = (*_NAMED_COLUMNS, "starts", "ends", "word_counts", "node_counts")


def clean_trees(path: Path, data: Data, encoding: str) -> Iterator[Tree]:
    for tree in read_cleaned(path, data.conventions, encoding):
        tree.labels = [data.rename.get(label, label) for label in tree.labels]
        yield tree


class Treebank:
    """One source's trees with chains merged, under its own numbers for words, tags and labels."""

    def __init__(self, source: Source, data: Data, root: Path, cache: Path, encoding: str) -> None:
        path = root / source.path
        files = sorted(path.rglob("*")) if path.is_dir() else [path]
        stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        shares = source.casual, source.headlines, source.excerpts
        settings = (shares, data.conventions, data.rename, data.max_words, encoding)
        key = stamps, settings, version("twigline")  # Another release may clean trees differently.
        folder = cache / hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        if not folder.exists():
            _store(_examples(path, source, data, encoding), folder)
        self.names: dict[str, list[str]] = json.loads((folder / "names.json").read_bytes())
        self.columns: dict[str, Array] = {
            name: np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in _COLUMNS
        }
        self.lengths = ints(self.columns["word_counts"])
        if not len(self.lengths):
            raise InputError(f"{path} holds no tree to train on.")
        self.word_bounds = bounds_of(self.lengths)
        self.node_bounds = bounds_of(self.columns["node_counts"])

    def counts(self, column: str) -> Counter[str]:
        return Counter(
            dict(zip(self.names[column], np.bincount(self.columns[column]).tolist(), strict=True))
        )


def _examples(path: Path, source: Source, data: Data, encoding: str) -> Iterator[Tree]:
    chance, is_english = random.Random(0), data.conventions == "english"
    trees = clean_trees(path, data, encoding)
    if is_english:
        trees = map(restore_verb_phrases, map(reunite_brackets, trees))
    for tree in trees:
        for copy in (tree, *copies(tree, source, chance)):
            # A parser gives one constituent under TOP, so other roots have nothing to teach it.
            rooted = copy.labels and copy.ends[0] - copy.starts[0] == len(copy.words)
            if rooted and len(copy.words) <= data.max_words:
                yield merge_chains(restore_penn_tags(copy) if is_english else copy)


def _store(trees: Iterator[Tree], folder: Path) -> None:
    names: dict[str, dict[str, int]] = {column: {} for column in _NAMED_COLUMNS}
    columns = {column: array("i") for column in _COLUMNS}
    for tree in trees:
        for column, known in names.items():
            columns[column].extend(
                [known.setdefault(name, len(known)) for name in getattr(tree, column)]
            )
        columns["starts"].extend(tree.starts)
        columns["ends"].extend(tree.ends)
        columns["word_counts"].append(len(tree.words))
        columns["node_counts"].append(len(tree.labels))
    draft = folder.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    for column, values in columns.items():
        np.save(draft / f"{column}.npy", np.frombuffer(values, np.int32))
    (draft / "names.json").write_text(json.dumps({key: [*known] for key, known in names.items()}))
    draft.rename(folder)


class Corpus:
    """All of a recipe's sources under one inventory."""

    def __init__(
        self, data: Data, root: Path, cache: Path, encoding: str, known: Inventory | None = None
    ) -> None:
        """`known` is the inventory of a model that has been trained already."""
        self.treebanks = {
            name: Treebank(source, data, root, cache, encoding)
            for name, source in data.sources.items()
        }
        self.dev = list(clean_trees(root / data.dev, data, encoding))
        if not self.dev:
            raise InputError(f"{root / data.dev} holds no tree to measure on.")
        if data.dev_sentences:
            step = max(len(self.dev) // data.dev_sentences, 1)
            self.dev = list(islice(self.dev[::step], data.dev_sentences))
        gold = [bank for name, bank in self.treebanks.items() if data.sources[name].gold]
        self.gold_sources = [name for name in data.sources if data.sources[name].gold]
        tags = sum((bank.counts("tags") for bank in gold), Counter[str]())
        chains = sum((bank.counts("labels") for bank in gold), Counter[str]())
        self.inventory = _inventory(tags, chains, data)
        if known:
            _check_covered(self.inventory, known)
            self.inventory = known
        self._numbering = {name: self._renumber(bank) for name, bank in self.treebanks.items()}

    def _renumber(self, bank: Treebank) -> tuple[Array, Ints, Ints]:
        """A rare chain falls back on its top label; -1 marks what the inventory lacks."""
        tags = {tag: index for index, tag in enumerate(self.inventory.tags)}
        chains = {chain: index for index, chain in enumerate(self.inventory.chains)}
        return (
            np.array(bank.names["words"], dtype=object),
            ints([tags.get(tag, -1) for tag in bank.names["tags"]]),
            ints([chains.get(name, chains.get(_top(name), -1)) for name in bank.names["labels"]]),
        )

    def word_counts(self) -> Counter[str]:
        return sum((bank.counts("words") for bank in self.treebanks.values()), Counter[str]())

    def usable(self, name: str) -> Ints:
        """The trees of a source that have no mistyped tag or label."""
        bank, (_, tags, chains) = self.treebanks[name], self._numbering[name]
        bad = np.logical_or.reduceat((tags < 0)[bank.columns["tags"]], bank.word_bounds[:-1])
        bad |= np.logical_or.reduceat((chains < 0)[bank.columns["labels"]], bank.node_bounds[:-1])
        return np.flatnonzero(~bad)

    def plan(self, stage: Stage, batch_words: int, chance: np.random.Generator) -> list[Ints]:
        """One epoch's batches, as rows of (source, tree)."""
        drawn, lengths = [], []
        for source, (name, bank) in enumerate(self.treebanks.items()):
            usable = self.usable(name)
            trees = np.resize(
                chance.permutation(usable), round(len(usable) * stage.mix.get(name, 0))
            )
            drawn.append(np.stack([np.full(len(trees), source), trees], axis=1))
            lengths.append(bank.lengths[trees])
        order = chance.permutation(sum(map(len, drawn)))
        batch_numbers = bounds_of(np.concatenate(lengths)[order])[:-1] // batch_words
        return np.split(np.concatenate(drawn)[order], np.flatnonzero(np.diff(batch_numbers)) + 1)

    def gold_batches(self, trees: int = 1000) -> Iterator[TreeArrays]:
        """Every gold tree once, in order."""
        for source, name in enumerate(self.treebanks):
            if name in self.gold_sources:
                usable = self.usable(name)
                for chosen in np.split(usable, range(trees, len(usable), trees)):
                    yield self.batch(np.stack([np.full(len(chosen), source), chosen], axis=1))

    def batch(self, rows: Ints) -> TreeArrays:
        parts = []
        for source, (name, bank) in enumerate(self.treebanks.items()):
            trees = rows[rows[:, 0] == source, 1]
            words = ranges(bank.word_bounds[trees], bank.word_bounds[trees + 1])
            nodes = ranges(bank.node_bounds[trees], bank.node_bounds[trees + 1])
            (spellings, tags, chains), columns = self._numbering[name], bank.columns
            parts.append(
                (
                    spellings[columns["words"][words]],
                    columns["word_counts"][trees],
                    tags[columns["tags"][words]],
                    columns["node_counts"][trees],
                    chains[columns["labels"][nodes]],
                    columns["starts"][nodes],
                    columns["ends"][nodes],
                )
            )
        spelt, word_counts, tags, node_counts, *rest = map(np.concatenate, zip(*parts, strict=True))
        return TreeArrays(
            spelt.tolist(), bounds_of(word_counts), tags, bounds_of(node_counts), *map(ints, rest)
        )


def _top(chain: str) -> str:
    return chain.partition(CHAIN_JOINER)[0]


def _check_covered(needed: Inventory, known: Inventory) -> None:
    lacking = {*needed.tags} - {*known.tags}
    lacking |= {_top(chain) for chain in {*needed.chains} - {*known.chains}} - {*known.chains}
    if lacking:
        raise InputError(
            f"The model to start from lacks these tags or labels: {' '.join(sorted(lacking))}. "
            "Change them in the trees, or train a new model."
        )


def _inventory(tags: Counter[str], chains: Counter[str], data: Data) -> Inventory:
    kept = Counter[str]()
    for chain, count in chains.items():
        kept[chain if count >= data.min_chain_count else _top(chain)] += count
    # A name used both as a tag and as a label is a slip where it is the rarer.
    kept_tags = [tag for tag, count in tags.items() if count >= max(data.min_tag_count, kept[tag])]
    kept_chains = [
        name for name, count in kept.items() if count >= max(data.min_tag_count, tags[name])
    ]
    if not kept_tags or not kept_chains:
        raise InputError("The gold sources leave no tags or labels. Lower data.min_tag_count.")
    return Inventory(sorted(kept_tags), sorted(kept_chains))
