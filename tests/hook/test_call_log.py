"""What show --calls and record --log print."""

import shutil
import unittest

import harness
from fixtures import LINKED, OPENER, TestCase, bare

VALUES = [
    "cuInit(Flags: 0) -> CUDA_SUCCESS",
    r'cuDeviceGetName(name: "Mock \"GPU\"\x1b[2J", len: 64, dev: 0) -> CUDA_SUCCESS',
    'cuGetErrorName(error: CUDA_ERROR_NOT_READY, pStr: "bad") -> CUDA_SUCCESS',
    "cuMemAdvise_v2(devPtr: 0x7000, count: 1099511627776, advice: CU_MEM_ADVISE_SET_READ_MOSTLY, "
    "location: {type: CU_MEM_LOCATION_TYPE_HOST, id: -1}) -> CUDA_SUCCESS",
    "cuTexRefSetMipmapLevelClamp(hTexRef: 0x10, minMipmapLevelClamp: 0.5, maxMipmapLevelClamp: 8) "
    "-> CUDA_SUCCESS",
    "cuOccupancyMaxActiveClusters(numClusters: 2, func: 0xf0, config: {gridDimX: 4, gridDimY: 1, "
    "gridDimZ: 1, blockDimX: 32, blockDimY: 1, blockDimZ: 1, sharedMemBytes: 0, hStream: NULL, "
    "attrs: [{id: CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, clusterDim: {x: 2, y: 1, z: 1}}, "
    "{id: CU_LAUNCH_ATTRIBUTE_PRIORITY, priority: -1}], numAttrs: 2}) -> CUDA_SUCCESS",
    f"cuTensorMapEncodeIm2col(tensorMap: {{bytes: <{'00' * 128}>}}, "
    "tensorDataType: CU_TENSOR_MAP_DATA_TYPE_FLOAT32, tensorRank: 3, globalAddress: 0xa0, "
    "globalDim: [4, 5, 6], globalStrides: [16, 80], pixelBoxLowerCorner: [-1], "
    "pixelBoxUpperCorner: [1], channelsPerPixel: 8, pixelsPerColumn: 9, elementStrides: [1, 1, 1], "
    "interleave: CU_TENSOR_MAP_INTERLEAVE_16B, swizzle: CU_TENSOR_MAP_SWIZZLE_64B, "
    "l2Promotion: CU_TENSOR_MAP_L2_PROMOTION_L2_256B, oobFill: 77) -> CUDA_SUCCESS",
    f"cuIpcOpenEventHandle(phEvent: 0xe0, handle: {{bytes: <01{'00' * 62}02>}}) -> CUDA_SUCCESS",
    "__hipPushCallConfiguration(gridDim: {x: 1, y: 2, z: 3}, blockDim: {x: 4, y: 5, z: 6}, "
    "sharedMem: 7, stream: 0x8) -> hipSuccess",
    "hipCreateChannelDesc(x: 8, y: 16, z: 0, w: 32, f: hipChannelFormatKindFloat) -> "
    "{x: 8, y: 16, z: 0, w: 32, f: hipChannelFormatKindFloat}",
]


class CallLog(TestCase):
    def test_values_are_opened_up_and_reach_the_runtime_whole(self):
        self.assertEqual(self.lines(self.trace(LINKED, "values")), VALUES)

    def test_the_live_log_is_the_same(self):
        result = self.record(LINKED, "values", flags=["--log", "--level", "calls"])
        self.assertEqual([bare(line) for line in result.stderr.splitlines() if " -> " in line],
                         VALUES)

    def test_json_keeps_types(self):
        calls = self.calls(self.trace(LINKED, "values"))
        self.assertEqual(calls[1]["arguments"], {"name": 'Mock "GPU"\x1b[2J', "len": 64, "dev": 0})
        self.assertEqual(calls[4]["arguments"]["minMipmapLevelClamp"], 0.5)
        self.assertEqual(calls[5]["arguments"]["config"]["attrs"][1],
                         {"id": "CU_LAUNCH_ATTRIBUTE_PRIORITY", "priority": -1})
        self.assertEqual({key: calls[0][key] for key in ("api", "result", "failed")},
                         {"api": "cuda", "result": "CUDA_SUCCESS", "failed": False})
        self.assertEqual(calls[-1]["returned"]["w"], 32)

    def test_failed_calls_show_what_can_be_read(self):
        lines = self.lines(self.trace(LINKED, "values", "bad-pointers"), "--failed")
        self.assertEqual([line.split(" -> ")[0] for line in lines], [
            "cuDeviceGet(device: NULL, ordinal: 0)",
            "cuDeviceGet(device: &ADDRESS, ordinal: -1)",
            'cuDeviceGetByPCIBusId(dev: NULL, pciBusId: "0000:01:00")',
            "cuDeviceGetByPCIBusId(dev: NULL, pciBusId: &ADDRESS)",
            "cuDeviceGetByPCIBusId(dev: NULL, pciBusId: &ADDRESS)",
            "cuOccupancyMaxActiveClusters(numClusters: NULL, func: NULL, config: &ADDRESS)",
            "cuOccupancyMaxActiveClusters(numClusters: NULL, func: NULL, config: {gridDimX: 0, "
            "gridDimY: 0, gridDimZ: 0, blockDimX: 0, blockDimY: 0, blockDimZ: 0, "
            "sharedMemBytes: 0, hStream: NULL, attrs: &ADDRESS, numAttrs: 1000})"])

    def test_filters_as_people_type_them(self):
        tape = self.trace(OPENER, "variants", "dlsym")
        streams = ["cuStreamGetPriority", "cuStreamGetPriority_ptsz"]
        for flags, expected in [
                (["cuStreamGetPriority"], streams), (["custream*"], streams),
                (["cuCtxGetDevice_v2"], ["cuCtxGetDevice_v2"] * 2), (["cuDeviceGet"], []),
                (["cuDeviceGetName, *_ptsz"], [streams[1], "cuDeviceGetName"]),
                (["*Name", "--function", "*_ptsz"], [streams[1], "cuDeviceGetName"]),
                (["cuGetProcAddress", "--failed"], ["cuGetProcAddress"])]:
            with self.subTest(flags):
                self.assertEqual(self.functions(tape, "--function", *flags), expected)
        self.assertEqual(self.kerntape("show", tape, "--calls", "--function", "x").stdout,
                         "No call matches.\n")
        self.assert_refused("show", tape, "--calls", "--function", ",", naming="--function")

    def test_the_summary_adds_up(self):
        tape = self.trace(LINKED, "bad-pointers", "errno", "profiled")
        totals = {row["function"]: row for row in self.show(tape, "--calls", "--summary")}
        self.assertEqual([totals["cuDeviceGet"][key] for key in ("calls", "failures")], [5, 2])
        self.assertEqual(sum(row["duration_ns"] for row in totals.values()),
                         sum(call["duration_ns"] for call in self.calls(tape)))
        last = self.kerntape("show", tape, "--calls", "--summary").stdout.splitlines()[-1]
        self.assertEqual(last.split()[-3:], ["14", "7", "total"])

    def test_trivial_queries_are_all_logged_and_the_first_are_timed(self):
        tape = self.trace(LINKED, "queries")
        self.assertEqual(["duration_ns" in call for call in self.calls(tape)],
                         [True] * 1000 + [False] * 500)
        self.assertEqual(set(self.lines(tape)), {self.lines(tape)[0]})
        total, = self.show(tape, "--calls", "--summary")
        self.assertEqual((total["calls"], total["timed"]), (1500, 1000))
        self.assertIn("leave out 500", self.kerntape("show", tape, "--calls", "--summary").stdout)

    @unittest.skipUnless(shutil.which("clinfo"), "needs clinfo and an OpenCL runtime")
    @harness.native_only
    def test_opencl_names_its_constants_and_gives_its_errors(self):
        lines = "\n".join(self.lines(self.record("clinfo", flags=["--level", "calls"]).tape))
        self.assertRegex(lines, r'param_name: CL_PLATFORM_PROFILE, .*param_value: "FULL_PROFILE"')
        self.assertRegex(lines, r"clCreateContext\(properties: \[CL_CONTEXT_PLATFORM, ADDRESS\], "
                                r".*CL_SUCCESS\) -> ADDRESS")
        self.assertRegex(lines, r"clCreateContextFromType\(.*device_type: CL_DEVICE_TYPE_CUSTOM, "
                                r".* -> CL_DEVICE_NOT_FOUND")


if __name__ == "__main__":
    harness.main()
