"""The motion that kernels/motion/search.cl and flow.cl find, for batches of planes as [plane, y, x]."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

PAD, MATCH_SIDE, SEARCH_CELL, FLOW_CELL = 32, 16, 16, 8
COARSEST_SIDE, WIDEST_REACH = 64, 4
RELUCTANCE, CHANCE_COST = 1.03, 1.6
NEAR_WEIGHT, OTHER_ERROR, CHANCE_CURVATURE = 0.25, 8, 0.04
LEAST_DOUBT, SHARED_DOUBT, ALIKE, ALIKE_IF_STIFF = 1e-3, 0.1, 0.05, 1
SEED_DISTANCE, CONSISTENT = 4, 4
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

    def own_cost(self) -> Tensor:
        """Against the even slope that fits best."""
        places = torch.arange(MATCH_SIDE) - (MATCH_SIDE - 1) / 2
        across, down = (
            (self.own.mean(axis, keepdim=True) * line).sum((-1, -2), keepdim=True) * line
            for axis, line in ((-2, places), (-1, places[:, None]))
        )
        return self.measure((across + down) / places.square().sum())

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
        guesses, offsets = [2 * look_up(coarser, cells) for cells in match.nearest_cells()] + guesses, [(0, 0)]
    match.guess(guesses)
    match.cost = torch.minimum(match.cost, CHANCE_COST * match.own_cost())
    for centre in [match.best + torch.tensor(offset) for offset in offsets]:
        middle, costs = match.around(centre)
        for step, cost in zip(SQUARE, costs, strict=True):
            match.take_if_least(middle + torch.tensor(step), RELUCTANCE**2 * cost)
    return match.best


def compare(own: Tensor, other: Tensor, vectors: Tensor) -> tuple[Tensor, Tensor]:
    """For each block: its vector within the padding, and its two bends, twist, two slopes and error."""
    _, height, width = own.shape
    corners, inset = cells_of(height, width, FLOW_CELL) * FLOW_CELL, (MATCH_SIDE - FLOW_CELL) // 2
    moved = (corners + vectors).clamp(min=inset - PAD).minimum(torch.tensor([width, height]) + PAD - FLOW_CELL - inset)
    here = Match.squares(padded(own, True), corners - 1, FLOW_CELL + 2)
    there = Match.squares(padded(other, True), moved - 1, FLOW_CELL + 2)

    def part(squares: Tensor, x: int, y: int) -> Tensor:
        return squares[..., 1 + y : 1 + y + FLOW_CELL, 1 + x : 1 + x + FLOW_CELL].flatten(-2)

    def steps(squares: Tensor) -> Tensor:
        """To each sample and on from it, as [axis, side, ...]."""
        lines = [torch.stack([part(squares, at * x, at * y) for at in (-1, 0, 1)]) for x, y in ((1, 0), (0, 1))]
        return torch.stack(lines).diff(dim=1)

    own_steps, other_steps = steps(here), steps(there)
    error, (across, down) = part(there - here, 0, 0), (own_steps + other_steps).mean(1) / 2
    twist = (own_steps.mean(1) * other_steps.mean(1).flip(0)).mean(0)
    bends = ((own_steps * other_steps).sum(1) + own_steps.mean(1) * other_steps.mean(1)) / 3
    products = [*bends, twist, across * error, down * error, error**2]
    means = torch.stack([across, down, error], -1).mean(-2)
    terms = torch.stack(products, -1).mean(-2) - means[..., [0, 1, 0, 0, 1, 2]] * means[..., [0, 1, 1, 2, 2, 2]]
    return moved - corners, terms


def gather(vectors: Tensor, terms: Tensor, cells: Tensor) -> Tensor:
    """The means of the terms over the blocks round each, taken about its own vector."""
    sums = []
    for x, y in SQUARE:
        places = cells + torch.tensor([x, y])
        apart, near = vectors - look_up(vectors, places), look_up(terms, places)
        slope = near[..., 3:5] + near[..., :2] * apart + near[..., 2:3] * apart.flip(-1)
        error = near[..., 5:] + ((near[..., 3:5] + slope) * apart).sum(-1, keepdim=True)
        is_there = (places[..., :1] >= 0) & (places[..., :1] < cells.shape[1])
        weight = NEAR_WEIGHT ** (x * x + y * y) * (is_there & (apart.abs().amax(-1, keepdim=True) <= 1))
        weight = weight / (1 + error.clamp(min=0) / (OTHER_ERROR * terms[..., 5:].clamp(min=1e-20)))
        sums.append(weight * torch.cat([near[..., :3], slope, error, torch.ones_like(error)], -1))
    total = torch.stack(sums).sum(0)
    return total[..., :6] / total[..., 6:]


def pooled(vectors: Tensor, doubts: Tensor, cells: Tensor, alike: float) -> Tensor:
    guesses, centre = torch.cat([vectors, doubts], -1), vectors
    for step in (1, 3):
        places = cells + step * torch.tensor(SQUARE)[:, None, None]
        is_there = ((places[..., :1] >= 0) & (places[..., :1] < cells.shape[1]))[:, None]
        others = torch.stack([look_up(guesses, each) for each in places])
        apart = others[..., :2] - centre
        unlike = alike + (apart.square() / (others[..., 2:] + doubts)).sum(-1, keepdim=True)
        weights = is_there / ((others[..., 2:] + SHARED_DOUBT * doubts) * unlike.square())
        centre = centre + (weights * apart).sum(0) / weights.sum(0)
    return centre


def refine(own: Tensor, other: Tensor, vectors: Tensor, alike: float) -> Tensor:
    """Steps from whole vectors to the least error. Gives x, y and the deviation of the mismatch."""
    cells = cells_of(own.shape[1], own.shape[2], FLOW_CELL)
    vectors, terms = compare(own, other, vectors)
    terms = gather(vectors, terms, cells)
    bend, slope, error = terms[..., :2].clamp(min=0), terms[..., 3:5], terms[..., 5:].clamp(min=0)
    most_twist = 0.9 * bend.prod(-1, keepdim=True).sqrt()
    twist, curvature = terms[..., 2:3].clamp(-most_twist, most_twist), bend + CHANCE_CURVATURE * error
    step = (twist * slope.flip(-1) - curvature.flip(-1) * slope) / (curvature.prod(-1, keepdim=True) - twist**2)
    step = step.nan_to_num(0, 0, 0).clamp(-1, 1)
    left = (error + (slope * step).sum(-1, keepdim=True)).clamp(min=0)
    doubts = (left / bend).nan_to_num(torch.inf).clamp(LEAST_DOUBT, 1 / LEAST_DOUBT)
    return torch.cat([pooled(vectors + step, doubts, cells, alike), left.sqrt()], -1)


def nearest_whole(values: Tensor) -> Tensor:
    return (values + 0.5).floor().long()


def flow_to_adjacent(own: Tensor, other: Tensor, alike: float) -> Tensor:
    vectors, match = search(own, other), Match(own, other, FLOW_CELL, True)
    match.guess([look_up(vectors, cells) for cells in match.nearest_cells()])
    return refine(own, other, match.best, alike)


def reversed_flow(flow: Tensor) -> Tensor:
    """From the frame that `flow` leads to."""
    cells = cells_of(flow.shape[1], flow.shape[2], 1)

    def source(guess: Tensor) -> Tensor:
        return look_up(flow, cells + nearest_whole(guess[..., :2] / -FLOW_CELL))

    best, least = flow, torch.tensor(torch.inf)
    for seed in ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)):
        first = source(look_up(flow, cells + SEED_DISTANCE * torch.tensor(seed)))
        second = source(first)
        cost = second[..., 2:] * (1 + ((second - first)[..., :2] / CONSISTENT).square().sum(-1, keepdim=True))
        cost = cost * (RELUCTANCE**2 if any(seed) else 1)
        best, least = second.where(cost < least, best), torch.minimum(cost, least)
    return best * torch.tensor([-1, -1, 1])


def flow_along(own: Tensor, other: Tensor, steps: Sequence[Tensor], alike: float) -> Tensor:
    """To a frame further away, from the flows of the steps that lead there."""
    cells, way = cells_of(own.shape[1], own.shape[2], FLOW_CELL), torch.zeros_like(steps[0][..., :2])
    for step in steps:
        way = way + look_up(step, cells + nearest_whole(way / FLOW_CELL))[..., :2]
    return refine(own, other, nearest_whole(way), alike)


def find_flows(clips: Tensor, offsets: Sequence[int], is_stiff: bool = False) -> Tensor:
    """From [frame, clip, y, x] to [frame, clip, offset, (x, y, mismatch), row, column]. Frames wrap round."""

    def later(frames: Tensor, offset: int) -> Tensor:
        return frames.roll(-offset * clips.shape[1], 0)

    own, alike = clips.flatten(0, 1), ALIKE_IF_STIFF if is_stiff else ALIKE
    flows = {-1: flow_to_adjacent(own, later(own, -1), alike)}
    flows[1] = reversed_flow(later(flows[-1], 1))
    for offset in set(offsets) - {-1, 1}:
        sign = 1 if offset > 0 else -1
        steps = [later(flows[sign], at) for at in range(0, offset, sign)]
        flows[offset] = flow_along(own, later(own, offset), steps, alike)
    return torch.stack([flows[offset] for offset in offsets], 1).movedim(-1, 2).unflatten(0, clips.shape[:2])
