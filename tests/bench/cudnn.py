"""Times the models' convolutions for a 1080p frame in PyTorch, with cuDNN, half floats and a CUDA graph."""

import sys

import torch
from harness import ROOT

sys.path.append(str(ROOT / "training"))
from layers import run_layers
from model import MODELS, Cascade

import weights

RUNS = 200


def milliseconds(stage):
    chain = [each.detach().half().cuda() for each in stage.weights]
    features = torch.randn(1, 540, 960, stage.layers[0].inputs, dtype=torch.half, device="cuda").permute(0, 3, 1, 2)
    # The first run lets cuDNN choose its kernels.
    expected = run_layers(stage.layers, chain, features)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = run_layers(stage.layers, chain, features)
    graph.replay()
    torch.testing.assert_close(result, expected)
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    for _ in range(RUNS):
        graph.replay()
    end.record()
    end.synchronize()
    return start.elapsed_time(end) / RUNS


def main():
    torch.backends.cudnn.benchmark = True
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    for preset in ("fast", "balanced", "best"):
        cascade = Cascade(MODELS[preset])
        weights.load(cascade, weights.path_of(ROOT / "weights", preset))
        print(f"preset={preset}: {sum(map(milliseconds, cascade.stages)):.3f} ms")


if __name__ == "__main__":
    main()
