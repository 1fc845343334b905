"""The networks, and the files that libquell embeds.

A network is a chain of convolutions without biases, in the shape of a U-Net. Its input and output are those of
kernels/denoise/features.cl and correct.cl, whose channel numbers are repeated here.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional

GROUP = 32  # Channels come in groups of this many.
REMOVED, DETAIL, CONTEXT, ALIGNED = 0, 12, 24, 40
LOGITS = 12


@dataclass(frozen=True)
class Design:
    preset: int  # Its value in quell.h.
    neighbours: int
    widths: tuple[int, int, int]  # At a half, a quarter and an eighth of the size.
    bottom_blocks: int

    @property
    def features(self) -> int:
        return -(-(ALIGNED + 6 * self.neighbours) // GROUP) * GROUP


DESIGNS = {"balanced": Design(1, 4, (32, 64, 96), 1), "best": Design(2, 8, (64, 96, 128), 2)}


@dataclass(frozen=True)
class Layer:
    """Mirrors LayerWeights in core/network/weights.hpp."""

    taps: int
    inputs: int
    outputs: int
    rectified: int = 0
    skip: int = -1
    enlarges: bool = False


def list_layers(design: Design) -> list[Layer]:
    """Most layers rectify only half of their channels, and so leave the others a linear path."""
    fine, middle, coarse = design.widths
    half = GROUP // 2
    layers = [Layer(1, design.features, fine, half)]

    def add_block(width: int) -> int:
        layers.extend([Layer(3, width, width, GROUP), Layer(3, width, width, half, skip=len(layers) - 1)])
        return len(layers) - 1

    fine_skip = add_block(fine)
    layers.append(Layer(2, fine, middle, half))
    middle_skip = add_block(middle)
    layers.append(Layer(2, middle, coarse, half))
    for _ in range(design.bottom_blocks):
        add_block(coarse)
    layers.append(Layer(1, coarse, 4 * middle, skip=middle_skip, enlarges=True))
    add_block(middle)
    layers.append(Layer(1, middle, 4 * fine, skip=fine_skip, enlarges=True))
    return [*layers, Layer(3, fine, fine, GROUP, skip=len(layers) - 1), Layer(3, fine, GROUP)]


def convolve(layer: Layer, weight: Tensor, samples: Tensor) -> Tensor:
    if layer.enlarges:
        spread = weight.reshape(-1, 2, 2, GROUP, layer.inputs).permute(4, 0, 3, 1, 2).flatten(1, 2)
        return functional.conv_transpose2d(samples, spread, stride=2)
    return functional.conv2d(samples, weight, stride=2 if layer.taps == 2 else 1, padding=int(layer.taps == 3))


def soften(logits: Tensor) -> Tensor:
    """The frames' weights along the last axis. The guide has the rest."""
    logits = functional.pad(logits, (1, 0))
    weights = (1 + (logits.amax(-1, keepdim=True) - logits) / 8) ** -8
    return (weights / weights.sum(-1, keepdim=True))[..., 1:]


class Network(nn.Module):
    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design = design
        self.shapes = list_layers(design)
        self.layers = nn.ParameterList()
        for layer in self.shapes:
            weight = torch.randn(layer.outputs, layer.inputs, layer.taps, layer.taps)
            # What is added to a skip starts small, and the output smaller.
            size = 0.02 if layer is self.shapes[-1] else 0.3 if layer.skip >= 0 else 1
            weight *= size / (layer.inputs * layer.taps**2) ** 0.5
            self.layers.append(weight.contiguous(memory_format=torch.channels_last))
        self.register_buffer("floor", torch.where(torch.arange(512) % GROUP < GROUP // 2, 0.0, -1e4), persistent=False)

    def run_layers(self, features: Tensor) -> Tensor:
        outputs: list[Tensor] = []
        samples = features.permute(0, 3, 1, 2)
        for layer, weight in zip(self.shapes, self.layers, strict=True):
            samples = convolve(layer, weight.to(samples.dtype), samples)
            if layer.rectified == GROUP:
                samples = functional.relu(samples)
            elif layer.rectified:
                samples = samples.clamp(min=self.floor[: samples.shape[1], None, None].to(samples.dtype))
            outputs.append(samples := samples + outputs[layer.skip] if layer.skip >= 0 else samples)
        return samples.permute(0, 2, 3, 1)

    def forward(self, features: Tensor) -> Tensor:
        """From features as [crop, y, x, channel] to the change of each quad as [crop, y, x, colour, sample]."""
        frames = 1 + self.design.neighbours
        correction, logits, _ = self.run_layers(features).split([LOGITS, 2 * frames, GROUP - LOGITS - 2 * frames], -1)
        light, colour = soften(logits.float().unflatten(-1, (2, frames)))[..., None].unbind(-3)
        removed = features[..., REMOVED:DETAIL].unflatten(-1, (3, 4))
        aligned = features[..., ALIGNED : ALIGNED + 6 * (frames - 1)].unflatten(-1, (-1, 6))
        light_change = (light[..., 0, :] - 1) * removed[..., 0, :] + (light[..., 1:, :] * aligned[..., :4]).sum(-2)
        colour_means = (colour[..., 1:, :] * aligned[..., 4:]).sum(-2)
        colour_change = (colour[..., :1, :] - 1) * removed[..., 1:, :] + colour_means[..., None]
        return correction.unflatten(-1, (3, 4)) + torch.cat([light_change[..., None, :], colour_change], -2)

    def save(self, path: Path) -> None:
        tensors = {name: tensor.half().contiguous().cpu() for name, tensor in self.state_dict().items()}
        layers = json.dumps([asdict(layer) for layer in self.shapes])
        save_file(tensors, path, {"layers": layers, "neighbours": str(self.design.neighbours)})

    def load(self, path: Path) -> None:
        self.load_state_dict(load_file(path))
