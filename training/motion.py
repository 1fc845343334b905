"""The motion that kernels/motion/search.cl, flow.cl and pooling.cl find, for batches of planes as [plane, y, x]."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

PAD, MATCH_SIDE, SEARCH_CELL, FLOW_CELL = 32, 16, 16, 8
COARSEST_SIDE, WIDEST_REACH = 64, 4
RELUCTANCE, CHANCE_CURVATURE, LONGEST_STEP = 1.03, 0.12, 0.75
LEAST_DOUBT, SHARED_DOUBT, ALIKE = 1e-3, 0.1, 0.1
SQUARE = [(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)]


def padded(planes: Tensor, mirrors: bool) -> Tensor:
    for axis in (1, 2):
        size = planes.shape[axis]
        places = torch.arange(-PAD, size + PAD)
        phase = places % (2 * size)
        folded = torch.minimum(phase, 2 * size - 1 - phase) if mirrors else places.clamp(0, size - 1)
        planes = planes.index_select(axis, folded)
    return planes


def cells_of(height: int, width: int, side: int) -> Tensor:
    """As [row, column, (x, y)]."""
    return torch.stack(
        torch.meshgrid(torch.arange(-(-width // side)), torch.arange(-(-height // side)), indexing="xy"), -1
    )


def look_up(field: Tensor, cells: Tensor) -> Tensor:
    """From a field as [plane, row, column, value], with the cells kept inside it."""
    rows, columns = cells[..., 1].clamp(0, field.shape[1] - 1), cells[..., 0].clamp(0, field.shape[2] - 1)
    return field[torch.arange(len(field)).view(-1, 1, 1), rows, columns]


class Match:
    """The best vector so far for a square round each cell. Differences count less their mean."""

    def __init__(self, own: Tensor, other: Tensor, side: int, mirrors: bool) -> None:
        self.size = torch.tensor([own.shape[2], own.shape[1]])
        self.cells = cells_of(own.shape[1], own.shape[2], side)
        self.corners = self.cells * side + (side - MATCH_SIDE) // 2
        self.other = padded(other, mirrors)
        self.own = self.squares(padded(own, mirrors), self.corners, MATCH_SIDE)
        self.best = torch.zeros(len(own), *self.cells.shape, dtype=torch.long)
        self.cost = torch.full(self.best.shape[:3], torch.inf, dtype=own.dtype)

    @staticmethod
    def squares(planes: Tensor, corners: Tensor, side: int) -> Tensor:
        windows = planes.unfold(1, side, 1).unfold(2, side, 1)
        return windows[torch.arange(len(planes)).view(-1, 1, 1), corners[..., 1] + PAD, corners[..., 0] + PAD]

    def within(self, vectors: Tensor, margin: int) -> Tensor:
        return torch.minimum((self.corners + vectors).clamp(min=margin - PAD), self.size + PAD - MATCH_SIDE - margin)

    def measure(self, squares: Tensor) -> Tensor:
        return (squares - self.own).flatten(-2).var(-1, unbiased=False)

    def take_if_least(self, vectors: Tensor, cost: Tensor) -> None:
        self.best = vectors.where((cost < self.cost)[..., None], self.best)
        self.cost = torch.minimum(cost, self.cost)

    def guess(self, guesses: Sequence[Tensor]) -> None:
        """The first is preferred."""
        for index, vectors in enumerate(guesses):
            corners = self.within(vectors, 0)
            cost = self.measure(self.squares(self.other, corners, MATCH_SIDE))
            self.take_if_least(corners - self.corners, cost * (RELUCTANCE**2 if index else 1))

    def around(self, vectors: Tensor) -> tuple[Tensor, list[Tensor]]:
        corners = self.within(vectors, 1)
        wide = self.squares(self.other, corners - 1, MATCH_SIDE + 2)
        costs = [self.measure(wide[..., y + 1 : y + 1 + MATCH_SIDE, x + 1 : x + 1 + MATCH_SIDE]) for x, y in SQUARE]
        return corners - self.corners, costs

    def nearest_cells(self) -> list[Tensor]:
        """Steps from the cell of twice the size that holds each one to that, and to the two beside it."""
        side = 2 * (self.cells % 2) - 1
        return [self.cells // 2 + side * torch.tensor(axes) for axes in ((0, 0), (1, 0), (0, 1))]


def search(own: Tensor, other: Tensor, is_finest: bool = True) -> Tensor:
    """Whole vectors for cells of SEARCH_CELL."""
    match = Match(own, other, SEARCH_CELL, is_finest)
    guesses, offsets = [match.best], [(3 * x, 3 * y) for x, y in SQUARE]
    if max(own.shape[1:]) > COARSEST_SIDE:
        own, other = (functional.avg_pool2d(each[:, None], 2, ceil_mode=True)[:, 0] for each in (own, other))
        coarser = search(own, other, is_finest=False)
        guesses, offsets = guesses + [2 * look_up(coarser, cells) for cells in match.nearest_cells()], [(0, 0)]
    match.guess(guesses)
    for centre in [match.best + torch.tensor(offset) for offset in offsets]:
        middle, costs = match.around(centre)
        for step, cost in zip(SQUARE, costs, strict=True):
            match.take_if_least(middle + torch.tensor(step), RELUCTANCE**2 * cost)
    return match.best


def pooled(vectors: Tensor, doubts: Tensor, cells: Tensor) -> Tensor:
    guesses, centre = torch.cat([vectors, doubts], -1), vectors
    for step in (1, 2):
        places = cells + step * torch.tensor(SQUARE)[:, None, None]
        is_there = ((places[..., :1] >= 0) & (places[..., :1] < cells.shape[1]))[:, None]
        others = torch.stack([look_up(guesses, each) for each in places])
        apart = others[..., :2] - centre
        unlike = ALIKE + (apart.square() / (others[..., 2:] + doubts)).sum(-1, keepdim=True)
        weights = is_there / ((others[..., 2:] + SHARED_DOUBT * doubts) * unlike.square())
        centre = centre + (weights * apart).sum(0) / weights.sum(0)
    return centre


def refine(match: Match) -> Tensor:
    """Steps to the lowest point of the paraboloid through the costs. Gives x, y and the deviation of the mismatch."""
    middle, (upper_left, up, upper_right, left, centre, right, lower_left, down, lower_right) = match.around(match.best)
    slope = torch.stack([right - left, down - up], -1) / 2
    bend = (torch.stack([right + left, down + up], -1) - 2 * centre[..., None]).clamp(min=0)
    most_twist = 0.9 * bend.prod(-1).sqrt()
    twist = ((upper_left + lower_right - upper_right - lower_left) / 4).clamp(-most_twist, most_twist)[..., None]
    curvature = bend + CHANCE_CURVATURE * centre[..., None]
    step = (twist * slope.flip(-1) - curvature.flip(-1) * slope) / (curvature.prod(-1, keepdim=True) - twist**2)
    fall = (-0.5 * (slope * step).sum(-1)).nan_to_num(0, 0, 0)
    step = (step * (centre / fall).sqrt().where(fall > centre, torch.ones(()))[..., None]).nan_to_num(0, 0, 0)
    cost = (centre - fall).clamp(min=0)[..., None]
    doubts = (cost / bend).nan_to_num(torch.inf).clamp(LEAST_DOUBT, 1 / LEAST_DOUBT)
    return torch.cat([pooled(middle + step.clamp(-LONGEST_STEP, LONGEST_STEP), doubts, match.cells), cost.sqrt()], -1)


def flow_to_adjacent(own: Tensor, other: Tensor) -> Tensor:
    vectors, match = search(own, other), Match(own, other, FLOW_CELL, True)
    match.guess([look_up(vectors, cells) for cells in match.nearest_cells()])
    return refine(match)


def flow_along(own: Tensor, other: Tensor, steps: Sequence[Tensor]) -> Tensor:
    """To a frame further away, from the flows of the steps that lead there."""
    match = Match(own, other, FLOW_CELL, True)
    way = torch.zeros_like(steps[0][..., :2])
    for step in steps:
        way = way + look_up(step, match.cells + (way / FLOW_CELL + 0.5).floor().long())[..., :2]
    match.guess([match.best, (way + 0.5).floor().long()])
    return refine(match)


def find_flows(clips: Tensor, offsets: Sequence[int]) -> Tensor:
    """From [frame, clip, y, x] to [frame, clip, offset, (x, y, mismatch), row, column]. Frames wrap round."""

    def later(frames: Tensor, offset: int) -> Tensor:
        return frames.roll(-offset * clips.shape[1], 0)

    own = clips.flatten(0, 1)
    flows = {offset: flow_to_adjacent(own, later(own, offset)) for offset in (-1, 1)}
    for offset in set(offsets) - {-1, 1}:
        sign = 1 if offset > 0 else -1
        flows[offset] = flow_along(own, later(own, offset), [later(flows[sign], at) for at in range(0, offset, sign)])
    return torch.stack([flows[offset] for offset in offsets], 1).movedim(-1, 2).unflatten(0, clips.shape[:2])
