"""Denoising and other filters for NumPy arrays, on any OpenCL device.

clean = quell.denoise(stack, axes="TCYX")
"""

from ._device import Device, devices
from ._functions import bandpass, bilateral, convolve, deconvolve, denoise, nlmeans
from ._library import DeviceError, version
from ._live import Denoiser
from ._optics import psf

__all__ = [
    "Denoiser",
    "Device",
    "DeviceError",
    "bandpass",
    "bilateral",
    "convolve",
    "deconvolve",
    "denoise",
    "devices",
    "nlmeans",
    "psf",
]


def __getattr__(name: str) -> str:
    """`__version__` is the library's, which is not loaded before it is needed."""
    if name == "__version__":
        return version()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
