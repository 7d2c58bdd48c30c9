"""The command line. Each command imports what it needs, so that `--help` is instant."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from twigline.model.errors import InputError, TwiglineError


def main(arguments: Sequence[str] | None = None) -> None:
    # Only torch gains from threads, and starting NumPy's pool slows every short run.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    options = _command_line().parse_args(arguments)
    try:
        options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:  # The reader has seen enough. Leave nothing to flush at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (TwiglineError, OSError) as error:
        sys.exit(f"twigline: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _command_line() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="twigline", description="English text in, Penn Treebank trees out."
    )
    root.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = root.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: object, summary: str) -> argparse.ArgumentParser:
        parser = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        parser.set_defaults(run=run)
        return parser

    serve = command("serve", _serve, "run the web service")
    serve.epilog = "Each option is also a variable, such as TWIGLINE_PORT."
    serve.add_argument("--host", help="default: 127.0.0.1")
    serve.add_argument("--port", type=int, help="default: 8000")
    serve.add_argument("--workers", type=_positive, metavar="N", help="processes; default: 1")
    serve.add_argument(
        "--model",
        action="append",
        metavar="NAME_OR_DIR",
        help="may be repeated, and the first is the default; default: every shipped model",
    )

    parse = command("parse", _parse, "parse files, or standard input")
    parse.add_argument("files", nargs="*", default=["-"], metavar="FILE")
    parse.add_argument(
        "--input",
        choices=["text", "lines", "tokens"],
        default="text",
        help="running text (the default), a sentence a line, or a line of tokens between spaces",
    )
    parse.add_argument(
        "--format", choices=["brackets", "pretty", "jsonl"], help="default: brackets"
    )
    parse.add_argument("--jobs", type=_positive, default=1, metavar="N", help="processes to use")
    extras = parse.add_argument_group("options that give JSON lines")
    extras.add_argument(
        "--include",
        type=_commas,
        action="extend",
        default=[],
        metavar="LIST",
        help="any of tokens,constituents,confidence,metrics",
    )
    extras.add_argument("-k", "--k", type=int, help="the K best trees, from a chart model")
    extras.add_argument(
        "--phrases", type=_commas, metavar="LABELS", help="only these constituents, such as NP,VP"
    )
    extras.add_argument(
        "--level", choices=["all", "outermost", "innermost"], help="which of nested --phrases"
    )

    train = command("train", _train, "train a model, or resume training it")
    train.add_argument("recipe", metavar="RECIPE", help="a TOML file, or a built-in recipe's name")
    train.add_argument("--out", type=Path, required=True, metavar="DIR", help="the model folder")
    train.add_argument(
        "--start-from", metavar="MODEL", help="go on from this model's weights: a name or a folder"
    )
    train.add_argument(
        "--data",
        type=Path,
        metavar="DIR",
        help="where the recipe's paths start; default: its own folder, or ./corpora if built in",
    )

    evaluate = command("evaluate", _evaluate, "parse a treebank's tokens and score the result")
    evaluate.add_argument("gold", type=Path, metavar="GOLD", help="a bracket file or a folder")

    score = command("score", _score, "score one bracket file against another")
    score.add_argument("gold", type=Path, metavar="GOLD")
    score.add_argument("test", type=Path, metavar="TEST")

    for each in (parse, evaluate):
        each.add_argument(
            "--model", default="fast", help="fast (the default), accurate or a folder"
        )
    for each in (parse, train, evaluate, score):
        each.add_argument("--encoding", type=_encoding, default="utf-8", help="default: utf-8")
    return root


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"twigline {version('twigline')}")
        parser.exit()


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("give a whole number, 1 or more")
    return int(text)


def _commas(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _encoding(name: str) -> str:
    try:
        " ".encode(name)
    except LookupError:
        raise argparse.ArgumentTypeError(f"{name} is not a text encoding") from None
    return name


def _serve(options: argparse.Namespace) -> None:
    from twigline.service.server import serve

    given = {name: getattr(options, name) for name in ("host", "port", "workers", "model")}
    serve({name: value for name, value in given.items() if value is not None})


def _parse(options: argparse.Namespace) -> None:
    from twigline.streaming import Output, parse_files

    wants_json = options.include or options.k is not None or options.phrases is not None
    output = Output(
        options.format or ("jsonl" if wants_json else "brackets"),
        [*dict.fromkeys(options.include)],
        options.k,
        options.phrases,
        options.level,
    )
    parse_files(options.files, options.encoding, options.input, options.model, output, options.jobs)


def _train(options: argparse.Namespace) -> None:
    if not all(map(find_spec, ["torch", "onnxscript", "safetensors"])):
        raise InputError("Training needs an extra: pip install 'twigline[train]'.")
    from twigline.training.pipeline import train
    from twigline.training.recipe import find_recipe, read_recipe

    path, root = find_recipe(options.recipe)
    train(
        read_recipe(path), options.data or root, options.out, options.encoding, options.start_from
    )


def _evaluate(options: argparse.Namespace) -> None:
    from twigline.reports import evaluate_file

    print(evaluate_file(options.gold, options.model, options.encoding))


def _score(options: argparse.Namespace) -> None:
    from twigline.reports import score_files

    print(score_files(options.gold, options.test, options.encoding))
