"""The cascade. Each stage improves the pictures of the one before, from its results for other frames.

A preset's model is the first stage, the first two, or all three. So a stage has two endings: one gives the result that
is shown, and the other the picture and the hidden channels that serve the next stage best.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from features import Seen, blend, colour_means, find_grids, list_inputs, look, make_features
from layers import Level, first_weight, list_layers, run_layers
from scale import Scale, measure_cells, spread_cells
from torch import Tensor, nn
from torch.nn import functional


@dataclass(frozen=True)
class Design:
    preset: str  # The one whose model ends with this stage.
    neighbours: tuple[int, ...]
    levels: tuple[Level, ...]


DESIGNS = (
    Design("fast", (-1, 1, -2), (Level(32, 0, 1), Level(32, 2), Level(64, 2))),
    Design("balanced", (-1, 1, -3, -5), (Level(32, 2, 2), Level(64, 2, 2), Level(96, 2))),
    Design("best", (-1, 1, -2, 2, -5), (Level(64, 2, 2), Level(96, 2, 2), Level(128, 4))),
)
OFFSETS = sorted({offset for design in DESIGNS for offset in design.neighbours})


class Clips(NamedTuple):
    """The first axis of each is frame * clips + clip."""

    clips: int
    pictures: Tensor  # As scale.py takes them.
    flows: Tensor  # [frame, offset, (x, y, mismatch), row, column]
    has_neighbour: Tensor  # [frame, offset]
    white: Tensor  # [frame, 1, 1, 1], as is the quantum: the step between two code values.
    quantum: Tensor
    subsampled: Tensor  # [frame, (across, down)]


class Stage(nn.Module):
    def __init__(self, design: Design, is_first: bool, is_last: bool) -> None:
        super().__init__()
        self.design = design
        self.layers = list_layers(sum(list_inputs(len(design.neighbours), is_first).values()), design.levels)
        shared = len(self.layers) - 1 - design.levels[0].up

        def weights(first: int, end: int) -> nn.ParameterList:
            return nn.ParameterList(first_weight(each, each is self.layers[-1]) for each in self.layers[first:end])

        self.trunk, self.showing = weights(0, shared), weights(shared, len(self.layers))
        self.handing = weights(shared, shared if is_last else len(self.layers))
        self.register_buffer("offsets", torch.tensor(design.neighbours)[:, None], persistent=False)
        self.register_buffer(
            "places", torch.tensor([OFFSETS.index(each) for each in design.neighbours])[:, None], False
        )

    def end(self, ending: nn.ParameterList, samples: Tensor) -> Tensor:
        return run_layers(self.layers, list(ending), samples, len(self.trunk)).contiguous()


class Cascade(nn.Module):
    def __init__(self, fuse: Callable[[Any], Any] = lambda function: function) -> None:
        """`fuse` may compile the arithmetic between the convolutions."""
        super().__init__()
        self.stages = nn.ModuleList(Stage(each, each is DESIGNS[0], each is DESIGNS[-1]) for each in DESIGNS)
        self.fuse = fuse
        self.spread_cells, self.find_grids, self.make_features, self.blend = map(
            fuse, (spread_cells, find_grids, make_features, blend)
        )

    def see(self, stage: Stage, clips: Clips, frames: Tensor, picture: Tensor, hidden: Tensor | None) -> Seen:
        others = ((frames + stage.offsets * clips.clips) % len(picture)).flatten()
        samples, quads, mismatch, is_inside = self.find_grids(clips.flows[frames, stage.places].flatten(0, 1))

        def each(values: Tensor) -> Tensor:
            return values.unflatten(0, (-1, len(frames)))

        return Seen(
            each(look(functional.pixel_shuffle(picture[:, :4], 2), others, samples, "bicubic")),
            each(look(colour_means(picture), others, quads, "bicubic")),
            None if hidden is None else each(look(hidden, others, quads, "bilinear")),
            each(mismatch),
            each(is_inside) & clips.has_neighbour[frames, stage.places][..., None, None, None],
        )

    def forward(self, clips: Clips, shown: Tensor, dtype: torch.dtype) -> list[Tensor]:
        """Each preset's result in quads, for the frames that are `shown`. The convolutions are made in `dtype`."""

        def of_shown(values: Tensor) -> Tensor:
            return values.index_select(0, shown)

        cells = measure_cells(clips.pictures, clips.white, clips.quantum)
        noisy = picture = functional.pixel_unshuffle(clips.pictures, 2)
        scale = self.spread_cells(cells, noisy, clips.white)
        shown_scale, subsampled = Scale(*map(of_shown, scale)), of_shown(clips.subsampled)
        hidden, results = None, []
        for stage in self.stages[:-1]:
            seen = self.see(stage, clips, torch.arange(len(noisy), device=noisy.device), picture, hidden)
            features, removed, changes = self.make_features(picture, noisy, hidden, scale, seen, dtype)
            removed = None if hidden is None else removed
            samples = run_layers(stage.layers, list(stage.trunk), features)
            output = stage.end(stage.showing, of_shown(samples.permute(0, 2, 3, 1)).permute(0, 3, 1, 2))
            own = of_shown(picture), None if removed is None else of_shown(removed), changes.index_select(1, shown)
            results.append(self.blend(output, *own, shown_scale, subsampled)[0])
            output = stage.end(stage.handing, samples)
            picture, hidden = self.blend(output, picture, removed, changes, scale, clips.subsampled)

        stage = self.stages[-1]
        seen = self.see(stage, clips, shown, picture, hidden)
        picture, noisy, hidden = map(of_shown, (picture, noisy, hidden))
        features, removed, changes = self.make_features(picture, noisy, hidden, shown_scale, seen, dtype)
        output = stage.end(stage.showing, run_layers(stage.layers, list(stage.trunk), features))
        return [*results, self.blend(output, picture, removed, changes, shown_scale, subsampled)[0]]
