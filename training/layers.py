"""One stage's network: a chain of convolutions without biases, in the shape of a U-Net."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

GROUP = 32  # Channels come in groups of this many.
PIECE = 8  # The first layer's inputs need only be a multiple of this.


@dataclass(frozen=True)
class Layer:
    """kernels/network/layer.cl says what it computes."""

    taps: int
    inputs: int
    outputs: int
    rectified: int = 0
    skip: int = -1
    enlarges: bool = False


@dataclass(frozen=True)
class Level:
    """The layers at one size, each half of the one before: how many have 3x3 taps on the way down, and up again."""

    width: int
    down: int
    up: int = 0


def list_layers(inputs: int, levels: Sequence[Level]) -> list[Layer]:
    """The first layer and those that halve the size rectify half of their channels. The others pass linearly."""
    layers = [Layer(1, -(-inputs // PIECE) * PIECE, levels[0].width, GROUP // 2)]

    def add_residuals(width: int, count: int) -> None:
        for _ in range(count // 2):
            layers.extend([Layer(3, width, width, GROUP), Layer(3, width, width, skip=len(layers) - 1)])
        if count % 2:
            layers.append(Layer(3, width, width, GROUP, skip=len(layers) - 1))

    skips = []
    for index, level in enumerate(levels):
        if index:
            layers.append(Layer(2, layers[-1].outputs, level.width, GROUP // 2))
        add_residuals(level.width, level.down)
        skips.append(len(layers) - 1)
    for index in reversed(range(len(levels) - 1)):
        width = levels[index].width
        layers.append(Layer(1, levels[index + 1].width, 4 * width, skip=skips[index], enlarges=True))
        add_residuals(width, levels[index].up)
    return [*layers, Layer(1, levels[0].width, GROUP)]


def first_weight(layer: Layer, is_output: bool) -> Tensor:
    """What is added to a skip starts small, and the output smaller."""
    size = 0.02 if is_output else 0.3 if layer.skip >= 0 else 1
    weight = torch.randn(layer.outputs, layer.inputs, layer.taps, layer.taps) * size / (layer.inputs**0.5 * layer.taps)
    return weight.contiguous(memory_format=torch.channels_last)


def convolve(layer: Layer, weight: Tensor, samples: Tensor) -> Tensor:
    if layer.enlarges:
        spread = weight.reshape(-1, 2, 2, GROUP, layer.inputs).permute(4, 0, 3, 1, 2).flatten(1, 2)
        return functional.conv_transpose2d(samples, spread.contiguous(memory_format=torch.channels_last), stride=2)
    if layer.taps == 1 and samples.is_contiguous():  # The features, which are too wide to be worth transposing.
        product = torch.bmm(weight.flatten(1).expand(len(samples), -1, -1), samples.flatten(2))
        return product.unflatten(2, samples.shape[2:]).contiguous(memory_format=torch.channels_last)
    return functional.conv2d(samples, weight, stride=2 if layer.taps == 2 else 1, padding=int(layer.taps == 3))


def run_layers(layers: Sequence[Layer], weights: Sequence[Tensor], samples: Tensor) -> Tensor:
    outputs: list[Tensor] = []
    for layer, weight in zip(layers, weights, strict=True):
        samples = convolve(layer, weight.to(samples.dtype), samples)
        if layer.rectified == GROUP:
            samples = functional.relu_(samples)
        elif layer.rectified:
            floor = (torch.arange(layer.outputs, device=samples.device) % GROUP >= layer.rectified) * -1e4
            samples = samples.clamp(min=floor.to(samples.dtype)[:, None, None])
        samples = samples + outputs[layer.skip] if layer.skip >= 0 else samples
        outputs.append(samples)
    return samples
