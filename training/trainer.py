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
from twigline.training.learner import Learner, trainable
from twigline.training.recipe import Optimiser, Recipe

CHECKPOINT_SECONDS = 120


def fit(
    learner: Learner, corpus: Corpus, recipe: Recipe, checkpoint: Path, dev_f1: Callable[[], float]
) -> None:
    settings = recipe.optimiser
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    learner.to(device)
    optimiser = _optimiser(learner, settings)
    peak_rates = [group["lr"] for group in optimiser.param_groups]
    stages = [stage for stage in recipe.stages for _ in range(stage.epochs)]

    def plan(epoch: int) -> list[Ints]:
        chance = np.random.default_rng([recipe.seed, epoch])
        return corpus.plan(stages[epoch], settings.batch_words, chance)

    epoch_ends = np.cumsum([len(plan(epoch)) for epoch in range(len(stages))]).tolist()
    identity = recipe.model_dump(mode="json", exclude_defaults=True)
    step = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        if saved["recipe"] != identity or saved["steps"] != epoch_ends[-1]:
            raise InputError(
                f"{checkpoint} comes from another recipe or other data. "
                "Delete it to start again, or choose another --out."
            )
        learner.load_state_dict(saved["learner"])
        optimiser.load_state_dict(saved["optimiser"])
        step = saved["step"]
        _report(f"Resuming at step {step} of {epoch_ends[-1]}.")

    def save() -> None:
        state = {"learner": learner.state_dict(), "optimiser": optimiser.state_dict()}
        draft = checkpoint.with_suffix(".draft")
        torch.save({"recipe": identity, "step": step, "steps": epoch_ends[-1], **state}, draft)
        draft.replace(checkpoint)

    saved_at = time.monotonic()
    for epoch, end in enumerate(epoch_ends):
        if step >= end:
            continue
        learner.train()
        words, total_loss, began = 0, 0.0, time.monotonic()
        title = f"Epoch {epoch + 1}/{len(stages)}"
        interval = 0.2 if sys.stderr.isatty() else 60
        progress = tqdm(
            plan(epoch)[step - end :],
            title,
            leave=False,
            mininterval=interval,
            maxinterval=interval,
        )
        for rows in progress:
            torch.manual_seed(recipe.seed << 32 | step)  # So that a resumed run repeats exactly.
            for group, peak in zip(optimiser.param_groups, peak_rates, strict=True):
                group["lr"] = peak * _schedule(settings, (step + 0.5) / epoch_ends[-1])
            batch = corpus.batch(rows)
            with torch.autocast(device.type, torch.bfloat16, enabled=_has_bf16(device)):
                loss = learner.loss(batch)
            torch.autograd.backward(
                loss if settings.kind != "adamw" else loss / settings.batch_words
            )
            if settings.kind == "adamw":
                dense = [
                    p for p in trainable(learner) if p.grad is not None and not p.grad.is_sparse
                ]
                torch.nn.utils.clip_grad_norm_(dense, 1.0, foreach=True)
            optimiser.step()
            optimiser.zero_grad()
            step, words, total_loss = step + 1, words + len(batch.words), total_loss + loss.item()
            speed = words / (time.monotonic() - began)
            summary = f"loss {total_loss / words:.3f} a word, {speed:,.0f} words/s"
            progress.set_postfix_str(summary, refresh=False)
            if step == end or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                save()
                saved_at = time.monotonic()
        learner.eval()
        _report(f"{title}: {summary}, dev F1 {dev_f1():.2f}")
    learner.eval().cpu()


def _optimiser(learner: Learner, settings: Optimiser) -> torch.optim.Optimizer:
    groups = learner.parameter_groups(settings.learning_rate)
    if settings.kind == "sgd":
        return torch.optim.SGD(groups)
    if settings.kind == "adadelta":
        return torch.optim.Adadelta(groups, rho=0.95, eps=1e-6)
    return torch.optim.AdamW(
        groups, betas=(0.9, 0.98), weight_decay=settings.weight_decay, fused=True
    )


def _schedule(settings: Optimiser, done: float) -> float:
    if settings.kind != "adamw":
        return 1.0
    return done / settings.warmup if done < settings.warmup else (1 - done) / (1 - settings.warmup)


def _has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported()
    return bool(torch.cpu._is_avx512_bf16_supported())


def _report(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
