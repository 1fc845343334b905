import sys
import unittest
from types import ModuleType
from unittest import mock

import dask.array as da
import numpy as np
from support import noisy, same

import quell


class Dask(unittest.TestCase):
    def test_chunks_give_the_values_of_one_call(self):
        growing = np.linspace(1, 3, 200)[:, None, None]  # Noise that changes shows an overlap that is too short.
        stack = (noisy(200, 24, 24) * growing).astype(np.uint16)
        for options in {"span": 0}, {"span": 3}, {"span": 7, "spikes": "remove"}, {"span": 8, "live": True}:
            with self.subTest(**options):
                lazy = quell.denoise(da.from_array(stack, (7, 10, 24)), **options)
                self.assertGreater(lazy.numblocks[0], 1)
                same(lazy.compute(), quell.denoise(stack, **options))

    def test_nothing_is_computed_before_it_is_asked_for(self):
        broken = da.zeros((400, 2, 24, 24), np.uint16).map_blocks(lambda block: 1 // 0, meta=np.empty((0,) * 4, "u2"))
        lazy = quell.denoise(broken, axes="TCYX", dtype=np.uint16)
        self.assertEqual((type(lazy), lazy.shape, lazy.dtype), (da.Array, broken.shape, np.uint16))

    def test_nlmeans_with_neighbours_a_guide_or_an_estimate(self):
        stack, guide = noisy(2, 9, 40, 48), noisy(2, 9, 40, 48, seed=2)
        for options in {"h": 50, "prev": 1, "next": 1, "guide": guide}, {"h": "auto"}:
            lazy = quell.nlmeans(da.from_array(stack, (1, 1, 20, 48)), axes="CTYX", **options)
            same(lazy.compute(), quell.nlmeans(stack, axes="CTYX", **options))

    def test_another_thread_may_be_midway_through_importing_dask(self):
        stack = noisy(2, 24, 24)
        expected = quell.bilateral(stack)
        with mock.patch.dict(sys.modules, {name: ModuleType(name) for name in ("dask.array", "dask.array.core")}):
            same(quell.bilateral(stack), expected)

    def test_a_mask_is_refused(self):
        stack = da.ma.masked_greater(da.from_array(noisy(4, 24, 24), 2), 1100)
        with self.assertRaisesRegex(ValueError, "masked"):
            quell.bilateral(stack).compute()
        with self.assertRaisesRegex(ValueError, "masked"):
            quell.bilateral(stack, out=np.empty(stack.shape, np.float32))

    def test_out_is_filled_at_once(self):
        stack, out = noisy(5, 40, 48), np.zeros((5, 40, 48), np.float32)
        quell.denoise(da.from_array(stack, 2), out=out)
        same(out, quell.denoise(stack))
