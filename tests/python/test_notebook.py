"""The Jupyter kernel that runs under kerntape."""

import contextlib
import os
import unittest
from unittest import mock

import harness
import with_package

with_package.restart()

import kerntape.notebook  # noqa: E402
from jupyter_client import KernelManager  # noqa: E402

CELL = """
import device, kerntape
x = device.apply("scale", device.upload([1, 2]), 3.0)
with kerntape.window() as path:
    device.apply("scale", x, 2.0).get()
print([(each.launch, each.arguments[1].after.tolist()) for each in kerntape.open(path).launches])
"""


class Kernel(harness.TestCase):
    def test_a_window_can_be_read_in_the_cell_that_recorded_it(self):
        self.enterContext(contextlib.chdir(self.folder))
        self.enterContext(mock.patch.dict(os.environ, JUPYTER_DATA_DIR=str(self.folder),
                                          IPYTHONDIR=str(self.folder)))
        kerntape.notebook.install(level="full")
        manager = KernelManager(kernel_name="kerntape", transport="ipc")
        manager.start_kernel()
        self.addCleanup(manager.shutdown_kernel)
        client = manager.client()
        client.start_channels()
        self.addCleanup(client.stop_channels)
        client.wait_for_ready(timeout=200)
        messages = []
        client.execute_interactive(CELL, timeout=200, output_hook=messages.append)
        self.assertIn("[(2, [6.0, 12.0])]",
                      "".join(each["content"].get("text", "") for each in messages), messages)


if __name__ == "__main__":
    unittest.main()
