"""CUDA 11's runtime loads its code through a private table of the driver's."""

import sys

import harness
from cuda_scenario import BUILT, ScenarioTest

PROGRAM = """
import ctypes, sys
cuda = ctypes.CDLL("libcuda.so.1")
context, module, function = (ctypes.c_void_p() for _ in range(3))
assert not (cuda.cuInit(0) or cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
            or cuda.cuCtxSetCurrent(context)
            or getattr(cuda, sys.argv[1])(ctypes.byref(module), open(sys.argv[2], "rb").read())
            or cuda.cuModuleGetFunction(ctypes.byref(function), module, b"stamp"))
"""


class OldRuntime(ScenarioTest):
    def test_the_tape_says_that_it_lacks_the_code(self):
        for load, lacks in ("double_load_privately", True), ("cuModuleLoadData", False):
            tape = self.record(sys.executable, "-c", PROGRAM, load, BUILT / "kernels.fatbin").tape
            self.assertEqual("build with CUDA 12" in self.kerntape("show", tape).stdout, lacks)


if __name__ == "__main__":
    harness.main()
