"""The network's input for clips, from libquell itself by way of features.cpp."""

import ctypes
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from formats import SIDE, Format
from model import GROUP, Design
from torch import Tensor

CROP = 80  # Quads along the side of an example.


class Extractor:
    def __init__(self, module: Path, threads: int) -> None:
        self.library = ctypes.CDLL(str(module))
        self.library.quell_extractor_create.restype = ctypes.c_void_p
        self.pool = ThreadPoolExecutor(threads)
        self.handles: dict[tuple[int, int, Format], ctypes.c_void_p] = {}

    def handle(self, design: Design, form: Format) -> ctypes.c_void_p:
        key = (threading.get_ident(), design.preset, form)
        if key not in self.handles:
            arguments = (design.preset, SIDE, form.planes, form.is_rgb, *form.subsampling, CROP)
            self.handles[key] = ctypes.c_void_p(self.library.quell_extractor_create(*arguments))
        if not self.handles[key]:
            raise RuntimeError("libquell could not set up")
        return self.handles[key]

    def __call__(
        self, design: Design, form: Format, clips: Tensor, live: Tensor, crops: Tensor
    ) -> tuple[Tensor, Tensor]:
        """`clips` are 16-bit frames, and `crops` [clip, crop, (frame, left, top)], both on the host.

        Returns the features as [example, y, x, channel], and each example's unit as a share of full scale.
        """
        count, per_clip = crops.shape[:2]
        shape = (count, per_clip, design.features // GROUP, CROP, CROP, GROUP)
        features = torch.empty(shape, dtype=torch.half, device="cpu", pin_memory=torch.cuda.is_available())
        units = torch.empty(count, per_clip, device="cpu")

        def address(tensor: Tensor, index: int) -> ctypes.c_void_p:
            return ctypes.c_void_p(tensor.data_ptr() + index * tensor.stride(0) * tensor.element_size())

        def extract(index: int, is_live: bool) -> int:
            source = (self.handle(design, form), address(clips, index), clips.shape[1], is_live)
            results = (address(features, index), address(units, index))
            return int(self.library.quell_extractor_run(*source, address(crops, index), per_clip, *results))

        if any(list(self.pool.map(extract, range(count), live.tolist()))):
            raise RuntimeError("libquell could not analyse a clip")
        device = torch.get_default_device()
        return features.to(device).flatten(0, 1).permute(0, 2, 3, 1, 4).flatten(3), units.to(device).flatten() / 65535
