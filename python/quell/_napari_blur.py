"""The part of the napari widget that says what to deconvolve with."""

from typing import Any

import numpy as np
from qtpy import QtWidgets

from ._optics import psf
from ._options import fields

_GAUSSIAN, _WIDEFIELD, _CONFOCAL = _MODELS = ("Gaussian", "Widefield", "Confocal")


def _number(tip: str, value: float, lowest: float, highest: float, step: float) -> Any:
    box = QtWidgets.QDoubleSpinBox(toolTip=tip, decimals=3, minimum=lowest, maximum=highest, singleStep=step)
    box.setValue(value)
    return box


class BlurForm(QtWidgets.QGroupBox):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Deconvolve afterwards", checkable=True, checked=False)
        self.setToolTip("By Richardson-Lucy. A strength of 0 leaves the denoising out")
        self._layers: list[Any] = []
        self.psf = QtWidgets.QComboBox(toolTip="A model of the PSF, or a layer with the picture of a bead")
        self.fwhm = QtWidgets.QLineEdit("3, 2, 2", toolTip="In voxels along z, y and x. One number goes frame by frame")
        self.aperture = _number("The objective's numerical aperture", 1.4, 0.01, 2, 0.05)
        self.wavelength = _number(
            "Of the emitted light, in µm. The layer's scale must be in µm too", 0.52, 0.1, 10, 0.01
        )
        self.index = _number("Of the immersion: 1.515 for oil, 1.33 for water, 1 for air", 1.515, 1, 3, 0.01)
        self.background = _number("The black level of the bead's picture", 0, -1e9, 1e9, 1)
        self.offset = _number("The black level of the image", 0, -1e9, 1e9, 1)
        self.iterations = QtWidgets.QSpinBox(toolTip="More are sharper and noisier", minimum=1, maximum=10000)
        self.iterations.setValue(fields("deconvolve")["iterations"].default)
        form = QtWidgets.QFormLayout(self)
        for label in ("PSF", "FWHM", "Aperture", "Wavelength", "Index", "Background", "Offset", "Iterations"):
            form.addRow(label, getattr(self, label.lower()))
        self.psf.currentIndexChanged.connect(self._show_rows)
        self.toggled.connect(self._show_rows)
        self.offer([])

    def offer(self, layers: list[Any]) -> None:
        """The layers that may be the PSF."""
        before = [*_MODELS, *self._layers][max(self.psf.currentIndex(), 0)]
        self._layers = layers
        self.psf.clear()
        self.psf.addItems([*_MODELS, *(layer.name for layer in layers)])
        self.psf.setCurrentIndex(next((at for at, own in enumerate([*_MODELS, *layers]) if own is before), 0))

    def _model(self) -> str | None:
        return _MODELS[index] if (index := self.psf.currentIndex()) < len(_MODELS) else None

    def _show_rows(self) -> None:
        optics = self.aperture, self.wavelength, self.index
        own = {_GAUSSIAN: (self.fwhm,), _WIDEFIELD: optics, _CONFOCAL: optics, None: (self.background,)}[self._model()]
        shown = (self.psf, *own, self.offset, self.iterations) if self.isChecked() else ()
        for field in (self.psf, self.fwhm, *optics, self.background, self.offset, self.iterations):
            field.setVisible(field in shown)
            self.layout().labelForField(field).setVisible(field in shown)

    def keywords(self, layer: Any, axes: str) -> dict[str, Any]:
        """Those of quell.deconvolve, for this layer."""
        options = {"method": "rl", "iterations": self.iterations.value(), "offset": self.offset.value()}
        model = self._model()
        if model is None:
            bead = self._layers[self.psf.currentIndex() - len(_MODELS)]
            samples = np.asarray(bead.data[0] if bead.multiscale else bead.data)
            return options | {"psf": samples, "background": self.background.value()}
        if model == _GAUSSIAN:
            try:
                widths = [float(word) for word in self.fwhm.text().replace(",", " ").split()]
            except ValueError:
                raise ValueError(f"FWHM is {self.fwhm.text()!r}, but must be one number or three") from None
            return options | {"fwhm": widths[0] if len(widths) == 1 else widths}
        scales = dict(zip(axes.replace("S", ""), layer.scale, strict=False))
        if not scales.keys() >= set("ZYX") or all(scale == 1 for scale in layer.scale):
            raise ValueError("This PSF needs the axes Z, Y and X, and the voxel size in µm as the layer's scale")
        made = psf(
            aperture=self.aperture.value(),
            wavelength=self.wavelength.value(),
            immersion_index=self.index.value(),
            voxel_size=[abs(scales[letter]) for letter in "ZYX"],
            kind="confocal" if model == _CONFOCAL else "widefield",
        )
        return options | {"psf": made}
