"""Model folders: ONNX graphs, NumPy arrays and JSON tables, under a manifest of checksums."""

import hashlib
import io
import shutil
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from twigline.model.engine import Parts
from twigline.model.errors import InputError, ModelError
from twigline.model.labels import Inventory
from twigline.model.runtime import Session

FORMAT = 1
MANIFEST = "manifest.json"
SHIPPED = ("fast", "accurate")
_WEIGHTS = Path(__file__).parent / "weights"


@dataclass
class Manifest:
    name: str
    engine: str
    quantised: bool
    recipe: dict[str, Any]
    credits: list[str]
    scores: dict[str, dict[str, float]]
    files: dict[str, str] = field(default_factory=dict)  # Name -> SHA-256.
    format: int = FORMAT

    @property
    def version(self) -> str:
        """Changes whenever the weights do."""
        return _checksum(orjson.dumps(self.files, option=orjson.OPT_SORT_KEYS))[:12]


def locate(model: str | PathLike[str]) -> Path:
    """A shipped model's name wins over a folder of that name, which `./fast` reaches."""
    return _WEIGHTS / model if model in SHIPPED else Path(model)


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise ModelError(
            f"{path} is missing. Give a model folder, or one of: {', '.join(SHIPPED)}."
        )
    try:
        fields = orjson.loads(path.read_bytes())
        if fields["format"] > FORMAT:
            raise ModelError(
                f"{path} has format {fields['format']}, and this release reads up to {FORMAT}. "
                "Upgrade Twigline."
            )
        return Manifest(**fields | {"files": dict(fields["files"])})
    except (ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{path} is damaged: {error!r}.") from None


def read_folder(folder: Path) -> tuple[Manifest, Parts]:
    manifest, files = read_manifest(folder), {}
    for name, checksum in manifest.files.items():
        path = folder / Path(name).name
        if not path.is_file():
            raise ModelError(f"{path} is missing. Install or export the model again.")
        files[name] = path.read_bytes()
        if _checksum(files[name]) != checksum:
            raise ModelError(f"{path} is damaged: its checksum is not the one in {MANIFEST}.")
    return manifest, unpack(files)


def pack(parts: Parts, graphs: Mapping[str, bytes]) -> dict[str, bytes]:
    """A folder's files, with `graphs` in place of the networks."""
    files = {f"{name}.onnx": graph for name, graph in graphs.items()}
    for name, array in parts.arrays.items():
        np.save(buffer := io.BytesIO(), array, allow_pickle=False)
        files[f"{name}.npy"] = buffer.getvalue()
    inventory = {"tags": parts.inventory.tags, "chains": parts.inventory.chains}
    tables = {**parts.tables, "inventory": inventory}
    return files | {f"{name}.json": orjson.dumps(table) for name, table in tables.items()}


def unpack(files: Mapping[str, bytes]) -> Parts:
    def of_kind(suffix: str) -> list[tuple[str, bytes]]:
        return [
            (name.removesuffix(suffix), data)
            for name, data in files.items()
            if name.endswith(suffix)
        ]

    tables = {name: orjson.loads(data) for name, data in of_kind(".json")}
    return Parts(
        Inventory(**tables.pop("inventory")),
        {name: Session(data) for name, data in of_kind(".onnx")},
        {name: np.load(io.BytesIO(data), allow_pickle=False) for name, data in of_kind(".npy")},
        tables,
    )


def check_replaceable(folder: Path) -> None:
    """Writing a model replaces the folder, so it may hold nothing but an earlier model."""
    if not folder.exists():
        return
    own = {MANIFEST, *read_manifest(folder).files} if (folder / MANIFEST).exists() else set()
    if foreign := {path.name for path in folder.iterdir()} - own:
        raise InputError(
            f"{folder} holds {min(foreign)}, which is no part of a model. Choose another --out."
        )


def write_folder(
    folder: Path, manifest: Manifest, files: Mapping[str, bytes], scratch: Path
) -> None:
    """The folder appears whole or not at all. `scratch` must be on the same file system."""
    check_replaceable(folder)
    draft, old = scratch / "draft", scratch / "replaced"
    for leftover in (draft, old):
        shutil.rmtree(leftover, ignore_errors=True)
    draft.mkdir(parents=True)
    manifest.files = {name: _checksum(data) for name, data in sorted(files.items())}
    listing = orjson.dumps(asdict(manifest), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
    for name, data in {**files, MANIFEST: listing}.items():
        (draft / name).write_bytes(data)
    if folder.exists():
        folder.rename(old)
    draft.rename(folder)
    shutil.rmtree(old, ignore_errors=True)


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
