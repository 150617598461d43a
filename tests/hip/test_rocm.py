"""AMD's real library where it finds no device, and the real run-time compilers."""

import collections
import os
from pathlib import Path

import harness
from runtimes import HipTest

COMPILE = harness.PROGRAMS / "hip_compile"


class WithCompiler:
    """Needs `compiler`: a library, its prefix, a function that gives code, and options."""

    def test_keeps_source_headers_options_and_lowered_names(self):
        result = self.record_faithfully(COMPILE, *self.compiler, "-DFACTOR=2")
        source, = self.show(result.tape, type="source")
        self.assertEqual(source["files"], ["grow.cu", "twice.h"])
        self.assertEqual(source["options"][-1], "-DFACTOR=2")
        self.assertEqual(source["lowered_names"], {"grow<float>": result.stdout.splitlines()[0]})

    def test_a_failed_compilation_keeps_its_log(self):
        result = self.record_faithfully(COMPILE, *self.compiler)
        self.assertEqual(result.stdout, "not compiled\n")
        source, = self.show(result.tape, type="source")
        self.assertIn("FACTOR", source["log"])


class WithoutDevice(WithCompiler):
    def setUp(self):
        super().setUp()
        if os.path.exists("/dev/kfd"):
            self.skipTest("this machine has an AMD GPU")
        self.compiler = [self.library(), "hiprtc", "GetCode", "--offload-arch=gfx90a"]

    def link(self):
        self.execute("c++", self.built("scenarios.o"), self.library(), "-o", "scenarios",
                     f"-L{self.library().parent}", f"-Wl,-rpath,{self.library().parent}")
        return "./scenarios"

    def test_behaves_as_untraced_and_logs_each_call_once(self):
        result = self.record_faithfully(self.link(), "errors")
        self.assert_no_warning(result)
        calls = collections.Counter(call["function"] for call in self.calls(result.tape))
        self.assertEqual(calls, {
            "__hipRegisterFatBinary": 1, "__hipRegisterFunction": 4, "__hipRegisterVar": 2,
            "__hipUnregisterFatBinary": 1, "hipMalloc": 2, "hipMemset": 2, "hipLaunchKernel": 2,
            "hipSetDevice": 1, "hipFree": 2, "hipPeekAtLastError": 9, "hipGetLastError": 1})
        self.kerntape("dump", result.tape, "-o", "dump")
        self.assertEqual(len(list((self.folder / "dump").glob("module_0001*.hsaco"))), 1)

    def test_registration_alone_leaves_no_process(self):
        self.assertIn("no GPU call", self.record(self.link(), "idle").stderr)

    def test_the_scan_kernel_compiles_and_a_damaged_cache_is_replaced(self):
        command = [harness.PROGRAMS / "hip_scan", self.library(), "gfx90a:sramecc+:xnack-"]
        env = {"XDG_CACHE_HOME": self.folder}
        self.execute(*command, env=env)
        cached, = (self.folder / "kerntape").iterdir()
        size = cached.stat().st_size
        os.truncate(cached, 100)
        self.execute(*command, "sketch", env=env)
        self.assertEqual(cached.stat().st_size, size)
        self.assertIn(b"kerntape_scan_stored.kd", (self.folder / "scan.co").read_bytes())
        self.assertIn(b"kerntape_sketch.kd", (self.folder / "sketch.co").read_bytes())


class Rocm5(WithoutDevice, HipTest):
    def library(self):
        found = list(Path("/usr/lib").glob("*/libamdhip64.so.5"))
        return found[0] if found else self.skipTest("ROCm 5's library is not installed")


class WithRocm6(HipTest):
    def rocm6(self, name):
        folder = self.installed("KERNTAPE_ROCM6") / "lib"
        if harness.SANITIZE:
            # ASan's dlopen loses the caller's run path, and UBSan loads the system's libstdc++.
            self.environment["LD_LIBRARY_PATH"] = folder
        return folder / name


class Rocm6(WithoutDevice, WithRocm6):
    def library(self):
        return self.rocm6("libamdhip64.so.6")


class Hiprtc6(WithCompiler, WithRocm6):
    def setUp(self):
        super().setUp()
        self.compiler = [self.rocm6("libhiprtc.so.6"), "hiprtc", "GetCode",
                         "--offload-arch=gfx1100"]


class Nvrtc(WithCompiler, HipTest):
    def setUp(self):
        super().setUp()
        library = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "lib64" / "libnvrtc.so"
        if not library.exists():
            self.skipTest(f"{library} is absent")
        self.compiler = [library, "nvrtc", "GetCUBIN", "-arch=sm_90"]


if __name__ == "__main__":
    harness.main()
