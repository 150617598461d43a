"""Replay, extract and hunt on the test double of the CUDA driver."""

import re
import sys
import unittest

import harness
from replay_cases import AtRecordedAddresses, EveryRuntime, WithAddresses, WithGraphs

SUBJECT = harness.PROGRAMS / "replay_subject_cuda"
NVRTC = SUBJECT.with_suffix(".nvrtc").resolve()


@unittest.skipUnless(SUBJECT.exists(), "needs CUDA 13's compiler, headers and NVRTC")
class CudaDoubleTest(EveryRuntime, WithAddresses, AtRecordedAddresses, WithGraphs,
                     harness.TestCase):
    subject = SUBJECT
    environment = {"LD_LIBRARY_PATH": f"{harness.PROGRAMS}/cuda:{NVRTC.parent}",
                   "KERNTAPE_DOUBLE_KERNELS": f"{SUBJECT}.so"}

    def test_only_memory_at_a_taken_address_moves(self):
        tape = self.tape_of("host")
        folder = self.extract(tape, 1)
        addresses = re.findall(r"\.address = (\w+)", (folder / "launch.c").read_text())
        self.assertEqual(len(addresses), 2)
        self.execute("cc", "-shared", "-fPIC", "-o", "squatter.so", "-x", "c", "-", input=f"""
            #include <sys/mman.h>
            __attribute__((constructor)) static void take(void) {{
                mmap((void *)({addresses[0]} & ~4095L), 4096, 0, MAP_PRIVATE | MAP_ANON, -1, 0);
            }}""")
        self.reproduce(folder)
        preloaded = harness.sanitizer_environment().get("LD_PRELOAD", "")
        self.environment = {**self.environment,
                            "LD_PRELOAD": f"{preloaded} {self.folder}/squatter.so"}
        report = self.replay(tape, "--launch", 1)
        self.assertRegex(report["moved"], "asked for 0x.*, the driver gave 0x")
        self.assertEqual(re.findall(r"so (.*) and its pointers moved", self.reproduce(folder)),
                         ["buffer 0"])

    def test_a_constant_in_another_module_is_plain_memory(self):
        script = harness.SOURCE / "tests" / "replay" / "foreign_constant.py"
        tape = self.record(sys.executable, script, f"{SUBJECT}.fatbin", flags=["--launch", 1]).tape
        self.assert_holds(self.replay(tape, "--launch", 1), verdict="same")
        folder = self.extract(tape, 1)
        self.assertNotIn("is_variable", (folder / "launch.c").read_text())
        self.assertIn("bit for bit", self.reproduce(folder))

    def test_edited_source_goes_through_nvrtc(self):
        folder = self.extract(self.tape_of("compile"), 1)
        self.assertNotIn("Compiling", self.reproduce(folder))
        header, = folder.glob("source/1-*")
        header.write_text("#define FACTOR 3\n")
        self.assertIn("Compiling the edited source", self.reproduce(folder))
        header.write_text("#define FACTOR undeclared\n")
        self.assertIn("undeclared", self.execute("make", "-C", folder, "run", status=2).stderr)


if __name__ == "__main__":
    harness.main()
