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
from twigline.training.recipe import GreedyNetwork, Recipe, RuleNetwork, SpanNetwork
from twigline.training.rule_learner import RuleLearner
from twigline.training.span_learner import SpanLearner
from twigline.training.trainer import fit, report
from twigline.training.vectors import choose_vocabulary, starting_vectors


def train(recipe: Recipe, root: Path, out: Path, encoding: str = "utf-8") -> None:
    """Checkpoints and cleaned data go in `OUT.work`, from which a second run resumes."""
    out = out.resolve()
    check_replaceable(out)
    work = out.with_name(f"{out.name}.work")
    corpus = Corpus(recipe.data, root, work / "corpus", encoding)
    export(_learn(recipe, corpus, root, work, encoding), corpus, recipe, out, work)
    report(f"Wrote {out}. Delete {work} when you no longer need its checkpoints.")


def _learn(recipe: Recipe, corpus: Corpus, root: Path, work: Path, encoding: str) -> Learner:
    def fitted(learner: Learner, recipe: Recipe, name: str = "checkpoint") -> Learner:
        fit(
            learner, corpus, recipe, work / f"{name}.pt", partial(torch_f1, learner, corpus, recipe)
        )
        return learner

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
