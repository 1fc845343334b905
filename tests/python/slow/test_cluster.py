import unittest

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

import quell


class Cluster(unittest.TestCase):
    def test_two_workers_give_the_values_of_one_call(self):
        photons = np.linspace(5, 40, 500)[:, None, None, None] * np.linspace(1, 2, 32)
        stack = np.random.default_rng(1).poisson(photons, (500, 2, 32, 32)).astype(np.uint16)
        lazy = quell.denoise(da.from_array(stack, (50, 2, 16, 16)), axes="TCYX")
        self.assertEqual(lazy.numblocks, (3, 2, 1, 1))
        with (
            LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
            Client(cluster) as client,
        ):
            result = lazy.compute()
            used = client.run(lambda: bool(quell._device._handles))
        self.assertEqual(list(used.values()), [True, True])
        np.testing.assert_array_equal(result, quell.denoise(stack, axes="TCYX"), strict=True)
