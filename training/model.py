"""The models. Each is a cascade, whose stages improve the pictures of the one before from its other frames."""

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
    neighbours: tuple[int, ...]
    levels: tuple[Level, ...]


@dataclass(frozen=True)
class Model:
    preset: str
    subject: str  # What it is for, as in core/network/models.hpp.
    stages: tuple[Design, ...]
    colour_weight: float = 1  # In the loss.


FIRST = Design((-1, 1, -2), (Level(32, 0, 1), Level(32, 2), Level(64, 2)))
SECOND = Design((-1, 1, -3, -5), (Level(32, 2, 2), Level(64, 2, 2), Level(96, 2)))
THIRD = Design((-1, 1, -2, 2, -5), (Level(64, 2, 2), Level(96, 2, 2), Level(128, 4)))
OFFSETS = sorted({offset for design in (FIRST, SECOND, THIRD) for offset in design.neighbours})
# By the names of their files. One stage alone would neglect the colours, and sees too few frames to repair film.
MODELS = {
    "fast": Model("fast", "video", (FIRST,), colour_weight=2),
    "balanced": Model("balanced", "video", (FIRST, SECOND)),
    "best": Model("best", "video", (FIRST, SECOND, THIRD)),
    "balanced-repair": Model("balanced", "film", (FIRST, SECOND)),
    "best-repair": Model("best", "film", (FIRST, SECOND, THIRD)),
    "still": Model("best", "still", (Design((), THIRD.levels),)),
}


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
    def __init__(self, design: Design, is_first: bool) -> None:
        super().__init__()
        self.design = design
        self.layers = list_layers(sum(list_inputs(len(design.neighbours), is_first).values()), design.levels)
        self.weights = nn.ParameterList(first_weight(each, each is self.layers[-1]) for each in self.layers)
        self.register_buffer("offsets", torch.tensor(design.neighbours)[:, None], persistent=False)
        self.register_buffer(
            "places", torch.tensor([OFFSETS.index(each) for each in design.neighbours])[:, None], False
        )


class Cascade(nn.Module):
    def __init__(self, model: Model, fuse: Callable[[Any], Any] = lambda function: function) -> None:
        """`fuse` may compile the arithmetic between the convolutions."""
        super().__init__()
        self.model, self.fuse = model, fuse
        self.stages = nn.ModuleList(Stage(each, number == 0) for number, each in enumerate(model.stages))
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

    def forward(self, clips: Clips, shown: Tensor, dtype: torch.dtype) -> Tensor:
        """The result in quads, for the frames that are `shown`. The convolutions are made in `dtype`."""
        cells = measure_cells(clips.pictures, clips.white, clips.quantum)
        noisy = picture = functional.pixel_unshuffle(clips.pictures, 2)
        scale, subsampled, hidden = self.spread_cells(cells, noisy, clips.white), clips.subsampled, None
        for stage in self.stages:
            is_last = stage is self.stages[-1]
            frames = shown if is_last else torch.arange(len(noisy), device=noisy.device)
            seen = self.see(stage, clips, frames, picture, hidden) if stage.design.neighbours else None
            if is_last:
                picture, noisy, subsampled = (each.index_select(0, shown) for each in (picture, noisy, subsampled))
                scale = Scale(*(each.index_select(0, shown) for each in scale))
                hidden = None if hidden is None else hidden.index_select(0, shown)
            features, removed, changes = self.make_features(picture, noisy, hidden, scale, seen, dtype)
            output = run_layers(stage.layers, list(stage.weights), features).contiguous()
            picture, hidden = self.blend(
                output, picture, None if hidden is None else removed, changes, scale, subsampled
            )
        return picture
