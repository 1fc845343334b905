"""The files in weights/: safetensors of half floats, each with a description of its model that libquell goes by."""

import itertools
import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import torch
from features import list_inputs, list_outputs
from model import DESIGNS, Cascade
from safetensors.numpy import load_file, save_file
from torch import Tensor


def path_of(folder: Path, last: int, repairs: bool) -> Path:
    return folder / f"{DESIGNS[last].preset}{'-repair' * repairs}.safetensors"


def list_models(repairs: bool) -> range:
    """By their last stages. One stage alone sees too few frames to tell dirt from motion."""
    return range(repairs, len(DESIGNS))


def name_weights(cascade: Cascade, last: int) -> Iterator[tuple[str, Tensor]]:
    for number, stage in enumerate(cascade.stages[: last + 1]):
        for index, weight in enumerate([*stage.trunk, *(stage.showing if number == last else stage.handing)]):
            yield f"stages.{number}.layers.{index}", weight


def first_channels(parts: dict[str, int]) -> dict[str, int]:
    return dict(zip([*parts, "end"], itertools.accumulate(parts.values(), initial=0), strict=True))


def describe(cascade: Cascade, last: int, repairs: bool) -> str:
    stages = [
        {
            "neighbours": stage.design.neighbours,
            "inputs": first_channels(list_inputs(len(stage.design.neighbours), number == 0)),
            "outputs": first_channels(list_outputs(len(stage.design.neighbours), number == 0, number == last)),
            "layers": [asdict(layer) for layer in stage.layers],
        }
        for number, stage in enumerate(cascade.stages[: last + 1])
    ]
    designs = DESIGNS[: last + 1]
    return json.dumps(
        {
            "preset": DESIGNS[last].preset,
            "repairs": repairs,
            "delay": sum(max(design.neighbours) for design in designs),
            "reach": -sum(min(design.neighbours) for design in designs),
            "stages": stages,
        }
    )


def save(cascade: Cascade, folder: Path, repairs: bool) -> None:
    for last in list_models(repairs):
        tensors = {name: each.detach().half().contiguous().cpu().numpy() for name, each in name_weights(cascade, last)}
        save_file(tensors, path_of(folder, last, repairs), {"model": describe(cascade, last, repairs)})


def load_model(cascade: Cascade, folder: Path, last: int, repairs: bool) -> None:
    tensors = load_file(path_of(folder, last, repairs))
    for name, weight in name_weights(cascade, last):
        weight.data.copy_(torch.from_numpy(tensors[name]))


def load(cascade: Cascade, folder: Path, repairs: bool) -> None:
    """Where models differ in a stage that they share, the largest counts."""
    for last in list_models(repairs):
        load_model(cascade, folder, last, repairs)
