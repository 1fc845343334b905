"""The plugin in a real napari window. Leaves a screenshot in build/python."""

import time
import unittest
from pathlib import Path

import dask.array as da
import imageio.v3 as imageio
import napari
import numpy as np
from qtpy.QtWidgets import QApplication

import quell

ROOT = Path(__file__).resolve().parents[3]


def wait_for(condition):
    """Runs the event loop meanwhile."""
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline
        QApplication.processEvents()
        time.sleep(0.005)


class Plugin(unittest.TestCase):
    def setUp(self):
        self.viewer = napari.Viewer()
        self.addCleanup(self.viewer.close)
        _, self.widget = self.viewer.window.add_plugin_dock_widget("quell-denoise", "Denoise")

    def denoise(self):
        self.widget.start.click()
        wait_for(self.widget.start.isEnabled)

    def test_the_chosen_layer_is_denoised_into_a_new_one_in_the_same_place(self):
        self.assertFalse(self.widget.start.isEnabled())
        cell = imageio.imread(ROOT / "samples/cell.png")[200:560:2, 200:540:2]
        stack = np.random.default_rng(1).poisson(cell / 8, (8, *cell.shape)).astype(np.uint16)
        self.viewer.add_image(stack[0], name="other", visible=False)
        self.viewer.add_points()
        layer = self.viewer.add_image(stack, scale=(2, 0.5, 0.5), translate=(0, 3, 4), colormap="green")
        layer.name = "cell"
        self.assertEqual([self.widget.layer.itemText(index) for index in range(3)], ["other", "cell", ""])
        self.widget.layer.setCurrentText("cell")
        self.assertEqual(self.widget.axes.text(), "TYX")
        self.widget.strength.setValue(1.5)
        self.denoise()
        result = self.viewer.layers["cell denoised"]
        np.testing.assert_array_equal(result.data, quell.denoise(stack, strength=1.5), strict=True)
        for name in "scale", "translate", "contrast_limits":
            np.testing.assert_array_equal(getattr(result, name), getattr(layer, name))
        self.assertEqual((result.colormap.name, result.metadata["quell"]["strength"]), ("green", 1.5))

        for name in "other", "Points":
            self.viewer.layers.remove(name)
        self.viewer.grid.enabled = True
        self.viewer.window.resize(1200, 750)
        QApplication.processEvents()
        self.viewer.reset_view()
        self.viewer.screenshot(ROOT / "build/python/napari.png", canvas_only=False, flash=False)

    def test_a_stack_is_deconvolved_by_a_layer_or_by_the_optics(self):
        stack = np.random.default_rng(1).poisson(20, (8, 32, 32)).astype(np.uint16)
        psf = quell.psf(aperture=1.4, wavelength=0.52, voxel_size=(0.3, 0.1, 0.1), kind="confocal")
        self.viewer.add_image(stack, name="stack", scale=(0.3, 0.1, 0.1))
        self.viewer.add_image(psf, name="bead")
        self.widget.axes.setText("ZYX")
        self.widget.blur.setChecked(True)
        for source, strength, before in ("bead", 0, stack), ("Confocal", 1, quell.denoise(stack, axes="ZYX")):
            self.widget.blur.psf.setCurrentText(source)
            self.widget.strength.setValue(strength)
            self.denoise()
            np.testing.assert_array_equal(self.viewer.layers[-1].data, quell.deconvolve(before, psf, method="rl"))
        self.widget.blur.psf.setCurrentText("Gaussian")
        self.widget.blur.fwhm.setText("wide")
        self.denoise()
        self.assertIn("one number or three", self.widget.status.text())

    def test_the_window_shows_progress_and_takes_a_cancel(self):
        self.viewer.add_image(da.zeros((100_000, 64, 64), np.uint16, chunks=(1000, 64, 64)))
        self.widget.start.click()
        wait_for(lambda: self.widget.progress.value() > 0)
        self.assertEqual(self.widget.progress.maximum(), 100_000)
        self.widget.cancel.click()
        wait_for(self.widget.start.isEnabled)
        self.assertEqual((self.widget.status.text(), len(self.viewer.layers)), ("Cancelled.", 1))

    def test_wrong_axes_are_explained_and_a_colour_pyramid_keeps_its_type(self):
        picture = np.random.default_rng(1).normal(100, 9, (64, 64, 3)).astype(np.uint8)
        self.viewer.add_image([picture, picture[::2, ::2]], rgb=True, multiscale=True)
        self.assertEqual(self.widget.axes.text(), "YXS")
        self.widget.preset.setCurrentText("fast")
        self.denoise()
        expected = quell.denoise(picture, axes="YXS", preset="fast", dtype=np.uint8)
        np.testing.assert_array_equal(self.viewer.layers[1].data, expected, strict=True)
        self.widget.axes.setText("TCYX")
        self.denoise()
        self.assertIn("names 4 axes", self.widget.status.text())
