"""A recipe in, a model folder out."""

from functools import partial
from pathlib import Path

import torch

from twigline.model.folder import check_replaceable
from twigline.training.corpus import Corpus
from twigline.training.export import export, torch_f1
from twigline.training.greedy_learner import GreedyLearner
from twigline.training.greedy_networks import ContextualNetworks, PaperNetworks, VotedNetworks
from twigline.training.learner import Learner
from twigline.training.origin import Origin
from twigline.training.recipe import GreedyNetwork, Recipe, RuleNetwork, SpanNetwork
from twigline.training.rule_learner import RuleLearner
from twigline.training.span_learner import SpanLearner
from twigline.training.trainer import fit, report
from twigline.training.vectors import choose_vocabulary, starting_vectors


def train(
    recipe: Recipe, root: Path, out: Path, encoding: str = "utf-8", start_from: str | None = None
) -> None:
    """Checkpoints and cleaned data go in `OUT.work`, from which a second run resumes."""
    out = out.resolve()
    check_replaceable(out)
    work = out.with_name(f"{out.name}.work")
    if start_from:
        origin = Origin(start_from, recipe)
        recipe = recipe.model_copy(update={"credits": recipe.credits + origin.credits})
        corpus = Corpus(recipe.data, root, work / "corpus", encoding, origin.parts.inventory)
        learner = _learn_further(recipe, corpus, origin, work)
    else:
        corpus = Corpus(recipe.data, root, work / "corpus", encoding)
        learner = _learn(recipe, corpus, root, work, encoding)
    export(learner, corpus, recipe, out, work)
    report(f"Wrote {out}. Delete {work} when you no longer need its checkpoints.")


def _fitted(
    corpus: Corpus, work: Path, learner: Learner, recipe: Recipe, name: str = "checkpoint"
) -> Learner:
    fit(learner, corpus, recipe, work / f"{name}.pt", partial(torch_f1, learner, corpus, recipe))
    return learner


def _learn_further(recipe: Recipe, corpus: Corpus, origin: Origin, work: Path) -> Learner:
    settings, inventory = recipe.network, corpus.inventory
    learner: Learner
    if isinstance(settings, GreedyNetwork):
        vocabulary = origin.vocabulary
        vectors = torch.zeros(len(vocabulary), settings.words.width)
        networks = ContextualNetworks(settings, inventory, vectors)
        learner = GreedyLearner(settings, inventory, vocabulary, networks)
    else:
        assert isinstance(settings, SpanNetwork)
        learner = SpanLearner(settings, inventory)
    origin.load_into(learner)
    report(f"At the start: dev F1 {torch_f1(learner.eval(), corpus, recipe):.2f}")
    return _fitted(corpus, work, learner, recipe, f"checkpoint-{origin.manifest.version}")


def _learn(recipe: Recipe, corpus: Corpus, root: Path, work: Path, encoding: str) -> Learner:
    fitted = partial(_fitted, corpus, work)
    torch.manual_seed(recipe.seed)
    settings, inventory = recipe.network, corpus.inventory
    if isinstance(settings, SpanNetwork):
        return fitted(SpanLearner(settings, inventory), recipe)
    vocabulary = choose_vocabulary(corpus.word_counts(), settings.words)
    vectors = starting_vectors(vocabulary, settings.words, root, encoding)
    if isinstance(settings, RuleNetwork):
        return fitted(RuleLearner(settings, corpus, vocabulary, vectors), recipe)
    greedy = partial(GreedyLearner, settings, inventory, vocabulary)
    if isinstance(settings, GreedyNetwork):
        return fitted(greedy(ContextualNetworks(settings, inventory, vectors)), recipe)
    if settings.voters == 1:
        return fitted(greedy(PaperNetworks(settings, inventory, vectors)), recipe)

    voters: list[PaperNetworks] = []
    alone = settings.model_copy(update={"voters": 1})
    for seed in range(recipe.seed, recipe.seed + settings.voters):
        report(f"Voter {len(voters) + 1} of {settings.voters}")
        torch.manual_seed(seed)
        voters.append(PaperNetworks(settings, inventory, vectors))
        fitted(
            greedy(voters[-1]),
            recipe.model_copy(update={"seed": seed, "network": alone}),
            f"voter-{seed}",
        )
    report("The transitions over their average")
    one_epoch = [recipe.stages[-1].model_copy(update={"epochs": 1})]
    return fitted(
        greedy(VotedNetworks(voters)),
        recipe.model_copy(update={"stages": one_epoch}),
        f"vote-{len(voters)}",
    )
