"""The training loop, for any learner. Killed at any point, it resumes where it last saved."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from twigline.model.arrays import Ints
from twigline.model.errors import InputError
from twigline.training.corpus import Corpus
from twigline.training.learner import Learner
from twigline.training.optimisers import Descent
from twigline.training.recipe import Recipe

CHECKPOINT_SECONDS = 120


def fit(
    learner: Learner, corpus: Corpus, recipe: Recipe, checkpoint: Path, dev_f1: Callable[[], float]
) -> None:
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    descent = Descent(learner.to(device), recipe.optimiser)
    stages = [stage for stage in recipe.stages for _ in range(stage.epochs)]

    def plan(epoch: int) -> list[Ints]:
        chance = np.random.default_rng([recipe.seed, epoch])
        return corpus.plan(stages[epoch], recipe.optimiser.batch_words, chance)

    epoch_ends = np.cumsum([len(plan(epoch)) for epoch in range(len(stages))]).tolist()
    identity = {"recipe": recipe.what_is_learned(), "steps": epoch_ends[-1]}
    step = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        if saved["identity"] != identity:
            raise InputError(
                f"{checkpoint} comes from another recipe or other data. "
                "Delete it to start again, or choose another --out."
            )
        learner.load_state_dict(saved["learner"])
        descent.restore(saved["descent"])
        step = saved["step"]
        report(f"Resuming at step {step} of {epoch_ends[-1]}.")

    def save() -> None:
        state = {"learner": learner.state_dict(), "descent": descent.state()}
        draft = checkpoint.with_suffix(".draft")
        torch.save({"identity": identity, "step": step, **state}, draft)
        draft.replace(checkpoint)

    saved_at = time.monotonic()
    for epoch, end in enumerate(epoch_ends):
        if step >= end:
            continue
        learner.train()
        words, total_loss, began = 0, 0.0, time.monotonic()
        title = f"Epoch {epoch + 1}/{len(stages)}"
        interval = 0.2 if sys.stderr.isatty() else 60
        batches = tqdm(
            plan(epoch)[step - end :],
            title,
            leave=False,
            mininterval=interval,
            maxinterval=interval,
        )
        for rows in batches:
            torch.manual_seed(recipe.seed * 1_000_003 + step)  # A resumed run repeats exactly.
            learner.progress = (step + 0.5) / epoch_ends[-1]
            batch = corpus.batch(rows)
            with torch.autocast(device.type, torch.bfloat16, enabled=_has_bf16(device)):
                loss = learner.loss(batch)
            descent.step(loss, learner.progress)
            step, words, total_loss = step + 1, words + len(batch.words), total_loss + loss.item()
            del loss  # Its graph remembers the shapes that the weights had before any cut.
            speed = words / (time.monotonic() - began)
            summary = f"loss {total_loss / words:.3f} a word, {speed:,.0f} words/s"
            batches.set_postfix_str(summary, refresh=False)
            if step == end or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                save()
                saved_at = time.monotonic()
        learner.eval()
        report(f"{title}: {summary}, dev F1 {dev_f1():.2f}")
    learner.eval().cpu()


def _has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported())
    return bool(torch.cpu._is_avx512_bf16_supported())


def report(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
