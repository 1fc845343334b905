"""The files in weights/: safetensors of half floats, each with a description of its model that libquell goes by."""

import itertools
import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import torch
from features import list_inputs, list_outputs
from model import Cascade
from safetensors.numpy import load_file, save_file
from torch import Tensor


def name_weights(cascade: Cascade) -> Iterator[tuple[str, Tensor]]:
    for number, stage in enumerate(cascade.stages):
        for index, weight in enumerate(stage.weights):
            yield f"stages.{number}.layers.{index}", weight


def first_channels(parts: dict[str, int]) -> dict[str, int]:
    return dict(zip([*parts, "end"], itertools.accumulate(parts.values(), initial=0), strict=True))


def describe(cascade: Cascade) -> str:
    model, last = cascade.model, len(cascade.stages) - 1
    stages = [
        {
            "neighbours": stage.design.neighbours,
            "inputs": first_channels(list_inputs(len(stage.design.neighbours), number == 0)),
            "outputs": first_channels(list_outputs(len(stage.design.neighbours), number == 0, number == last)),
            "layers": [asdict(layer) for layer in stage.layers],
        }
        for number, stage in enumerate(cascade.stages)
    ]
    return json.dumps(
        {
            "preset": model.preset,
            "subject": model.subject,
            "delay": sum(max(design.neighbours, default=0) for design in model.stages),
            "reach": -sum(min(design.neighbours, default=0) for design in model.stages),
            "stages": stages,
        }
    )


def path_of(folder: Path, name: str) -> Path:
    return folder / f"{name}.safetensors"


def save(cascade: Cascade, path: Path) -> None:
    tensors = {name: each.detach().half().contiguous().cpu().numpy() for name, each in name_weights(cascade)}
    save_file(tensors, path, {"model": describe(cascade)})


def load(cascade: Cascade, path: Path) -> None:
    tensors = load_file(path)
    for name, weight in name_weights(cascade):
        weight.data.copy_(torch.from_numpy(tensors[name]))
