"""The napari plugin: one widget that denoises or deconvolves a layer into a new one."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from napari.layers import Image
from napari.viewer import Viewer
from qtpy import QtCore, QtWidgets

from ._functions import SPAN_IN_TIME, deconvolve, denoise
from ._library import DeviceError, version
from ._napari_blur import BlurForm
from ._options import fields
from ._samples import Array

# What places a layer in the scene, and how it looks.
_INHERITED = ("scale", "translate", "rotate", "shear", "affine", "units", "axis_labels", "rgb", "colormap")
_INHERITED_LOOKS = ("contrast_limits", "gamma", "blending", "opacity")
_AXIS_NAMES = {"t": "T", "time": "T", "z": "Z", "depth": "Z", "c": "C", "channel": "C", "y": "Y", "x": "X"}
_POLL_MILLISECONDS = 50


class _Cancelled(Exception):
    pass


def _guess_axes(layer: Any) -> str:
    """From the layer's labels if it has them. Else in ImageJ's order, with time first."""
    letters = "".join(_AXIS_NAMES.get(str(label).lower(), "?") for label in layer.axis_labels)
    if "?" in letters:
        letters = {2: "YX", 3: "TYX", 4: "TZYX", 5: "TZCYX"}.get(layer.ndim, "")
    return letters + "S" if layer.rgb else letters


class _Task:
    """One run in a thread of its own. It touches no widget: the widget looks at it from time to time."""

    def __init__(self, layer: Any, options: dict[str, Any], blur: dict[str, Any] | None) -> None:
        self.done, self.total = 0, 0
        self.cancelled = threading.Event()
        self.attributes = {name: getattr(layer, name) for name in _INHERITED + _INHERITED_LOOKS}
        self.attributes["name"] = f"{layer.name} {'deconvolved' if blur else 'denoised'}"
        self.attributes["metadata"] = {**layer.metadata, "quell": {"version": version(), **options}}
        if blur:
            self.attributes["metadata"]["quell"]["deconvolve"] = {key: blur[key] for key in blur.keys() - {"psf"}}
        pool = ThreadPoolExecutor(1, "quell")
        data = layer.data[0] if layer.multiscale else layer.data
        self.result: Future[Array] = pool.submit(self._run, data, layer.rgb, options, blur)
        pool.shutdown(wait=False)

    def _run(self, data: Any, is_rgb: bool, options: dict[str, Any], blur: dict[str, Any] | None) -> Array:
        # napari shows RGB floats on a scale of 0 to 1, so RGB keeps its type.
        out = np.empty(data.shape, data.dtype if is_rgb else np.float32)
        if not blur or options["strength"] or options["spikes"] == "remove":
            data = denoise(data, out=out, progress=self._report, **options)
        if blur:
            deconvolve(data, axes=options["axes"], out=out, progress=self._report, **blur)
        return out

    def _report(self, done: int, total: int) -> None:
        self.done, self.total = done, total
        if self.cancelled.is_set() or not threading.main_thread().is_alive():
            raise _Cancelled


class DenoiseWidget(QtWidgets.QWidget):  # type: ignore[misc]
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__()
        self._viewer = napari_viewer
        self._task: _Task | None = None
        self._layers: list[Any] = []
        options = fields("denoise")

        self.layer = QtWidgets.QComboBox(toolTip="The image to denoise")
        self.axes = QtWidgets.QLineEdit(toolTip="A letter for each axis: T time, Z depth, C channel, Y, X, S for RGB")
        self.strength = QtWidgets.QDoubleSpinBox(toolTip="Scales the smoothing", maximum=100, singleStep=0.1)
        self.strength.setValue(options["strength"].default)
        self.preset = QtWidgets.QComboBox(toolTip="Speed against quality")
        for word, value in options["preset"].words.items():
            self.preset.addItem(word)
            if value == options["preset"].default:
                self.preset.setCurrentText(word)
        self.span = QtWidgets.QSpinBox(minimum=-1, maximum=128, value=-1, specialValueText="auto")
        self.span.setToolTip(f"Frames used on each side. auto is {SPAN_IN_TIME} for grey along T")
        self.spikes = QtWidgets.QCheckBox("Remove hot pixels", toolTip="And dead or blinking ones, and cosmic rays")
        self.blur = BlurForm()
        self.start = QtWidgets.QPushButton("Denoise")
        self.cancel = QtWidgets.QPushButton("Cancel")
        self.progress = QtWidgets.QProgressBar()
        self.status = QtWidgets.QLabel(wordWrap=True, textFormat=QtCore.Qt.TextFormat.PlainText)
        self._timer = QtCore.QTimer(self, interval=_POLL_MILLISECONDS)
        self._lay_out()

        self.layer.currentIndexChanged.connect(self._show_layer)
        self.blur.toggled.connect(lambda wanted: self.start.setText("Run" if wanted else "Denoise"))
        self.start.clicked.connect(self._start)
        self.cancel.clicked.connect(self._cancel)
        self._timer.timeout.connect(self._poll)
        events = napari_viewer.layers.events
        for event in (events.inserted, events.removed, events.reordered):
            event.connect(self._list_layers)
        self._list_layers()

    def _lay_out(self) -> None:
        form = QtWidgets.QFormLayout(self)
        for label in ("Layer", "Axes", "Strength", "Preset", "Span"):
            form.addRow(label, getattr(self, label.lower()))
        buttons = QtWidgets.QHBoxLayout()
        buttons.addWidget(self.start)
        buttons.addWidget(self.cancel)
        for row in (self.spikes, self.blur, buttons, self.progress, self.status):
            form.addRow(row)

    def _chosen(self) -> Any:
        return self._layers[self.layer.currentIndex()] if self._layers else None

    def _list_layers(self, _event: object = None) -> None:
        before = self._chosen()
        self._layers = [layer for layer in self._viewer.layers if isinstance(layer, Image)]
        wanted = before if before in self._layers else self._viewer.layers.selection.active
        with QtCore.QSignalBlocker(self.layer):
            self.layer.clear()
            for layer in self._layers:
                self.layer.addItem(layer.name)
                layer.events.name.connect(self._list_layers)
            self.layer.setCurrentIndex(self._layers.index(wanted) if wanted in self._layers else 0)
        self.blur.offer(self._layers)
        if self._chosen() is not before:
            self._show_layer()
        self._enable()

    def _show_layer(self) -> None:
        self.axes.setText("" if self._chosen() is None else _guess_axes(self._chosen()))

    def _enable(self) -> None:
        self.start.setEnabled(self._task is None and bool(self._layers))
        self.cancel.setEnabled(self._task is not None)

    def _start(self) -> None:
        options = {"axes": self.axes.text().strip(), "strength": self.strength.value()}
        options |= {"preset": self.preset.currentText(), "spikes": "remove" if self.spikes.isChecked() else "keep"}
        if self.span.value() >= 0:
            options["span"] = self.span.value()
        try:
            blur = self.blur.keywords(self._chosen(), options["axes"].upper()) if self.blur.isChecked() else None
        except ValueError as error:
            self.status.setText(str(error))
            return
        self._task = _Task(self._chosen(), options, blur)
        self.destroyed.connect(self._task.cancelled.set)
        self.status.setText("Starting. The first run on a device builds its kernels.")
        self._enable()
        self._poll()
        self._timer.start()

    def _cancel(self) -> None:
        if self._task:
            self._task.cancelled.set()
            self.status.setText("Stopping.")

    def _poll(self) -> None:
        task = self._task
        if task is None:
            return
        self.progress.setRange(0, task.total)
        self.progress.setValue(task.done)
        if task.result.done():
            self._timer.stop()
            self._task = None
            self._enable()
            self._finish(task)
        elif task.done and not task.cancelled.is_set():
            self.status.setText(f"Frame {task.done} of {task.total}.")

    def _finish(self, task: _Task) -> None:
        self.progress.setRange(0, 1)
        self.progress.setValue(0)
        self.status.setText("Failed.")  # napari shows any error that is not caught here.
        try:
            result = task.result.result()
        except _Cancelled:
            pass
        except (ValueError, TypeError, DeviceError, MemoryError, OSError) as error:
            self.status.setText(str(error))
            return
        if task.cancelled.is_set():
            self.status.setText("Cancelled.")
            return
        layer = self._viewer.add_image(result, **task.attributes)
        self.progress.setValue(1)
        self.status.setText(f"Added {layer.name}.")
