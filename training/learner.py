"""Steps of training: least squared error, with the Muon optimiser."""

import time

import torch
from examples import FRAMES, KEPT, STEPS, Examples
from model import OFFSETS, Cascade, Clips
from motion import FLOW_CELL
from torch import Tensor
from torch.nn import functional

SHOWN = 6  # Frames in a row of each clip that the loss looks at.
NEGLIGIBLE = 0.4  # A squared error, in code values.
OTHER_SURFACE_SHARE = 0.045
SHIMMER_WEIGHT, FLICKER_WEIGHT = 2.2, 2
MOMENTUM, WEIGHT_DECAY = 0.95, 0.02


def find_loss(result: Tensor, target: Tensor, weights: Tensor) -> Tensor:
    """The logarithm of each frame's error, so that a decibel counts alike at every level of noise.

    An error in the mean brightness shows as flicker, and counts more. Where the truth stays still, a change from frame
    to frame beyond the input's counts too. It counts by its size, as that is the share of samples that rounding will
    turn into a step of one code value.
    """
    result, noisy, clean, care = (each.unflatten(0, (SHOWN, -1)) for each in (result, *target.split([12, 12, 4], 1)))
    squares = ((result - clean).square().unflatten(2, (3, 4)) * care[:, :, None]).mean((3, 4, 5))
    now, before, truth = ((each[1:, :, :4] - each[:-1, :, :4]).abs() for each in (result, noisy, clean))
    shimmer = ((now - before).clamp(0, 1) * (truth < 0.25)).mean((0, 2, 3, 4))
    flicker = (result - clean)[:, :, :4].mean((2, 3, 4)).square()
    errors = weights[:, 0] * (squares[..., 0] + FLICKER_WEIGHT * flicker) + weights[:, 1] * (
        squares[..., 1] + squares[..., 2]
    )
    return (errors + SHIMMER_WEIGHT * shimmer + NEGLIGIBLE).log().mean()


def orthogonalised(matrices: Tensor) -> Tensor:
    """Brings all singular values near 1, by Jordan's five steps of a quintic."""
    result = (matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-20)).to(fast_type(matrices))
    for _ in range(5):
        gram = result @ result.mT
        result = torch.baddbmm(result, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), result, beta=3.4445)
    return result.float()


def fast_type(tensor: Tensor) -> torch.dtype:
    return torch.bfloat16 if tensor.is_cuda else torch.float


def as_wide_matrix(weight: Tensor) -> Tensor:
    matrix = weight.permute(0, 2, 3, 1).flatten(1)
    return matrix if matrix.shape[0] <= matrix.shape[1] else matrix.T


class Muon:
    """All layers are in one array, padded with zeros, so that a step takes few kernels."""

    def __init__(self, cascade: Cascade) -> None:
        self.weights = list(cascade.parameters())
        matrices = [as_wide_matrix(weight.detach()) for weight in self.weights]
        shape = (len(matrices), *(max(each.shape[axis] for each in matrices) for axis in (0, 1)))
        self.gradients, self.momenta = torch.zeros(shape), torch.zeros(shape)
        self.flat = [weight.detach().permute(0, 2, 3, 1).view(-1) for weight in self.weights]
        numbers = torch.arange(self.momenta.numel()).view(shape)
        places = []
        for number, weight, matrix in zip(numbers, self.weights, matrices, strict=True):
            part = number[: matrix.shape[0], : matrix.shape[1]]
            places.append((part if len(matrix) == len(weight) else part.T).flatten())
        self.places = torch.cat(places)
        outputs = [stage.weights[-1] for stage in cascade.stages]
        sizes = [0.25 if any(weight is output for output in outputs) else 1 for weight in self.weights]
        self.sizes = torch.tensor(sizes).view(-1, 1, 1)

    def step(self, gradients: tuple[Tensor, ...], rate: Tensor) -> None:
        joined = torch.cat([each.permute(0, 2, 3, 1).flatten() for each in gradients])
        # No batch counts for more than another.
        self.gradients.view(-1).index_copy_(0, self.places, (joined / joined.norm()).nan_to_num(0))
        self.momenta.lerp_(self.gradients, 1 - MOMENTUM)
        steps = orthogonalised(self.gradients.lerp(self.momenta, MOMENTUM)) * (rate * self.sizes)
        steps = steps.view(-1)[self.places] + WEIGHT_DECAY * rate * torch.cat(self.flat)
        torch._foreach_sub_(self.flat, steps.split([len(each) for each in self.flat]))


class Learner:
    """On a GPU, a step is one CUDA graph on a stream of its own, beside which other work goes on."""

    def __init__(self, cascade: Cascade, store: Examples, batch: int, side: int) -> None:
        self.cascade, self.store, self.batch, self.side = cascade, store, batch, side
        self.first, self.count = torch.zeros((), dtype=torch.long), torch.ones(())  # The examples to draw from.
        self.rate, self.loss = torch.zeros(()), torch.zeros(())
        self.offsets, self.plane_weights = torch.tensor(OFFSETS), torch.tensor([1, cascade.model.colour_weight])
        self.optimiser, self.find_loss = Muon(cascade), cascade.fuse(find_loss)
        self.stream = torch.cuda.Stream() if store.facts.is_cuda else None
        self.graph: torch.cuda.CUDAGraph | None = None

    def crop(self, stored: Tensor, clips: Tensor, corners: Tensor, flips: Tensor, cell: int) -> Tensor:
        """As [frame * clips + clip, plane, y, x]."""
        steps, planes = torch.arange(self.side // cell), stored.flatten(2, -3)
        x, y = corners * (FLOW_CELL // cell) + torch.where(flips, steps.flip(0), steps)
        frames, numbers = torch.arange(FRAMES).view(-1, 1, 1, 1, 1), torch.arange(planes.shape[2]).view(-1, 1, 1)
        found = planes[clips.view(-1, 1, 1, 1), frames, numbers, y[:, None, :, None], x[:, None, None]]
        return found.flatten(0, 1).float()

    def with_other_surfaces(self, pictures: Tensor) -> Tensor:
        """In some crops, a patch or some points are far brighter than the rest, or hold a value far out of range."""
        dice, steps = torch.rand(8, self.batch, 1, 1, 1), torch.arange(self.side) / self.side
        patch = ((steps - dice[0]).abs() < dice[1] / 2) & ((steps[:, None] - dice[2]).abs() < dice[3])
        points = torch.rand(self.batch, 1, self.side, self.side) < 1e-3
        is_other = patch.where(dice[4] < 0.75, points) & (dice[5] < OTHER_SURFACE_SHARE)
        planes, is_lit = torch.arange(7).view(7, 1, 1), (dice[7] < 0.5) & (dice[4] < 0.75)
        factor = ((10 * 60 ** dice[6]) ** torch.where(planes < 6, 1, -2) * is_lit).where(is_other, 1)
        level = 4e5 * (dice[6] - 0.5) ** 3 * ((planes == 0) | (planes == 3)) * (is_other & ~is_lit)
        return torch.addcmul(level, pictures.unflatten(0, (FRAMES, -1)), factor).flatten(0, 1)

    def draw(self) -> tuple[Clips, Tensor, Tensor]:
        """Random crops, flipped, and their targets and weights. Some are live, deep, or use little of white."""

        def for_frames(values: Tensor) -> Tensor:
            return values.repeat(FRAMES, 1)

        chosen = self.first + (torch.rand(self.batch) * 0.99999 * self.count).long()
        corners = torch.randint((KEPT - self.side) // FLOW_CELL + 1, (2, self.batch, 1))
        flips, dice = torch.rand(2, self.batch, 1) < 0.5, torch.rand(5, self.batch, 1)
        pictures = self.crop(self.store.pictures, chosen, corners, flips, 1) / STEPS
        flows = self.crop(self.store.flows, chosen, corners, flips, FLOW_CELL).unflatten(1, (-1, 3))
        flows[:, :, :2] *= for_frames(1 - 2 * flips[..., 0].T)[:, None, :, None, None]

        others = torch.arange(FRAMES).view(-1, 1, 1) + self.offsets
        scenes, facts = self.store.scenes[chosen], self.store.facts[chosen]
        has = scenes.T[..., None] == scenes[torch.arange(self.batch)[:, None], others.clamp(0, FRAMES - 1)]
        has &= (others >= 0) & (others < FRAMES) & ((self.offsets < 0) | (dice[0] > 0.06))
        is_rescaled = dice[1] < 0.15
        white = 255 * torch.where(is_rescaled, 2 ** (16 * dice[2] - 6), 1)
        quantum = facts[:, 2:3] * torch.where(is_rescaled, 0.5 * dice[3] ** 4 + 0.5 * (dice[3] > 0.7), dice[3] > 0.15)
        pedestal = for_frames(white * dice[4] * (is_rescaled & (dice[4] < 0.5) & (white > 1000)).clamp(max=1)).clamp(
            max=3e4
        )
        pictures[:, :6:3] += pedestal[..., None, None]
        pictures = self.with_other_surfaces(pictures)
        clips = Clips(
            self.batch,
            pictures[:, :3].contiguous(),
            flows,
            has.flatten(0, 1),
            for_frames(white)[..., None, None],
            for_frames(quantum)[..., None, None],
            for_frames(facts[:, :2]),
        )
        return clips, pictures, facts[:, 3:] * self.plane_weights

    def learn(self) -> None:
        with self.rate.device:  # Only here, as torch.compile cannot trace under a default device.
            clips, pictures, weights = self.draw()
            first = torch.randint(-2, FRAMES - SHOWN + 3, (self.batch,)).clamp(0, FRAMES - SHOWN)
            shown = ((first + torch.arange(SHOWN)[:, None]) * self.batch + torch.arange(self.batch)).flatten()
        target = functional.pixel_unshuffle(pictures[shown], 2)
        loss = self.find_loss(self.cascade(clips, shown, fast_type(target)), target, weights)
        gradients = torch.autograd.grad(loss, self.optimiser.weights)
        with torch.no_grad():
            self.loss.lerp_(loss.nan_to_num(9), 0.002)
            self.optimiser.step(gradients, self.rate)

    def warm_up(self) -> float:
        """Compiles a step, and returns the seconds that one takes. The weights stay as they are."""
        if self.stream is not None:
            torch.cuda.synchronize()
            self.step()
            self.step()
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, stream=self.stream):
                self.learn()
            self.graph = graph
            self.step()
        self.wait()
        start = time.monotonic()
        self.step()
        self.wait()
        return time.monotonic() - start

    def wait(self) -> None:
        """For the earlier steps and for the examples."""
        if self.stream is not None:
            torch.cuda.synchronize()

    def aim(self, rate: float, examples: range) -> None:
        """Sets what the next steps go by."""
        with torch.cuda.stream(self.stream):
            self.rate.fill_(rate)
            self.first.fill_(examples.start)
            self.count.fill_(len(examples))

    def step(self) -> None:
        """Enqueues one."""
        with torch.cuda.stream(self.stream):
            self.learn() if self.graph is None else self.graph.replay()
