"""Steps of training for one network: least squared error, with the Muon optimiser."""

import torch
from features import CROP
from model import ALIGNED, CONTEXT, DETAIL, REMOVED, Network
from torch import Tensor

SIDE = 64  # Quads along the side of a crop.
UNIT_CHANNEL = CONTEXT + 11  # The logarithm of the features' unit over the least one, which is 3 code values.
NEGLIGIBLE = 1.3 / 3**2  # A squared error, in least units.
MOMENTUM, WEIGHT_DECAY = 0.95, 0.02


def turned_channels(network: Network, count: int) -> Tensor:
    """For each of the eight turns of a crop, the channel that each one is taken from."""
    features = network.design.features
    quads = [*range(REMOVED, DETAIL + 12, 4), *range(ALIGNED, ALIGNED + 6 * network.design.neighbours, 6)]
    orders = []
    for turn in range(8):
        order = list(range(count))
        for start in [*quads, features, features + 4, features + 8]:
            order[start : start + 4] = [
                start + (sample ^ turn % 4) for sample in ((0, 2, 1, 3) if turn >= 4 else range(4))
            ]
        if turn >= 4:
            order[features + 12 : features + 14] = features + 13, features + 12
        orders.append(order)
    return torch.tensor(orders)


def find_losses(network: Network, crops: Tensor) -> Tensor:
    """The logarithm of each crop's mean squared error, so that a decibel counts alike at every level of noise."""
    features, change, facts = crops.split([network.design.features, 12, 4], -1)
    features = features.to(torch.bfloat16 if crops.is_cuda else torch.float).contiguous()
    errors = (network(features) - change.unflatten(-1, (3, 4))).unflatten(-1, (2, 2))
    across, down, light_weight, colour_weight = facts[:, 0, 0].float().unbind(1)
    colour = errors[..., 1:, :, :]
    for axis, subsampled in ((-1, across), (-2, down)):
        colour = colour.lerp(colour.flip(axis), 0.5 * subsampled.view(-1, 1, 1, 1, 1, 1))
    squares = light_weight * errors[..., 0, :, :].square().flatten(1).mean(
        1
    ) + 2 * colour_weight * colour.square().flatten(1).mean(1)
    return (squares * (2 * crops[:, 0, 0, UNIT_CHANNEL].float()).exp() + NEGLIGIBLE).log()


def orthogonalised(matrices: Tensor) -> Tensor:
    """Brings all singular values near 1, by Jordan's five steps of a quintic."""
    result = (matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-20)).bfloat16()
    for _ in range(5):
        gram = result @ result.mT
        result = 3.4445 * result + (2.0315 * gram @ gram - 4.775 * gram) @ result
    return result.float()


def as_wide_matrix(weight: Tensor) -> Tensor:
    matrix = weight.permute(0, 2, 3, 1).flatten(1)
    return matrix if matrix.shape[0] <= matrix.shape[1] else matrix.T


class Learner:
    """On a GPU a step is one CUDA graph on a stream of its own, so that several networks can learn side by side."""

    def __init__(self, network: Network, examples: Tensor, batch: int) -> None:
        self.network, self.examples, self.batch = network, examples, batch
        self.rate, self.loss = torch.zeros(()), torch.zeros(())
        self.orders = turned_channels(network, examples.shape[3])
        self.matrices = [as_wide_matrix(weight.detach()) for weight in network.layers]
        # All layers in one array, padded with zeros.
        self.gradients = torch.zeros(
            len(self.matrices), *(max(each.shape[axis] for each in self.matrices) for axis in (0, 1))
        )
        self.momenta = torch.zeros_like(self.gradients)
        self.graph = None
        if examples.is_cuda:
            self.stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
            torch.cuda.synchronize()
            with torch.cuda.stream(self.stream):
                for _ in range(3):
                    self.learn()
            with torch.cuda.graph(graph, stream=self.stream):
                self.learn()
            self.graph = graph

    def draw(self) -> Tensor:
        """Random crops, each turned and flipped."""
        turn, example = torch.randint(8, (self.batch, 1, 1)), torch.randint(len(self.examples), (self.batch, 1, 1))
        left, top = 4 * torch.randint((CROP - SIDE) // 4 + 1, (2, self.batch, 1, 1))
        across, down = torch.arange(SIDE).view(1, 1, -1), torch.arange(SIDE).view(1, -1, 1)
        x, y = torch.where(turn >= 4, down, across), torch.where(turn >= 4, across, down)
        x, y = torch.where(turn & 1 > 0, SIDE - 1 - x, x), torch.where(turn & 2 > 0, SIDE - 1 - y, y)
        rows = (example * CROP + top + y) * CROP + left + x
        return self.examples.flatten()[rows[..., None] * self.examples.shape[3] + self.orders[turn]]

    def parts(self, padded: Tensor) -> list[Tensor]:
        return [padded[index, : each.shape[0], : each.shape[1]] for index, each in enumerate(self.matrices)]

    def learn(self) -> None:
        loss = find_losses(self.network, self.draw()).mean()
        gradients = torch.autograd.grad(loss, list(self.network.layers))
        with torch.no_grad():
            self.loss.lerp_(loss, 0.002)
            for part, gradient in zip(self.parts(self.gradients), gradients, strict=True):
                part.copy_(as_wide_matrix(gradient))
            # No batch counts for more than another.
            scaled = (self.gradients / self.gradients.norm()).nan_to_num(0)
            self.momenta.lerp_(scaled, 1 - MOMENTUM)
            steps = orthogonalised(scaled.lerp(self.momenta, MOMENTUM)) * self.rate
            steps[-1] *= 0.25  # The output is small.
            kept = 1 - WEIGHT_DECAY * self.rate
            for matrix, step in zip(self.matrices, self.parts(steps), strict=True):
                matrix.mul_(kept).sub_(step)

    def step(self, rate: float) -> None:
        if self.graph is None:
            self.rate.fill_(rate)
            self.learn()
            return
        with torch.cuda.stream(self.stream):
            self.rate.fill_(rate)
            self.graph.replay()
