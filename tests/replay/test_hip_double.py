"""Replay and reproducers on the double of ROCm 7, where mapping memory fails as ROCm's does."""

import unittest

import harness
from replay_cases import Helpers

BUILT = harness.BUILD / "tests" / "hip"
NO_MAPPING = """
#include <stdlib.h>
int hipMemMap(void) { return 0; }
int hipMemSetAccess(void) { return 1; }
int hipMemUnmap(void) { abort(); }
"""


@unittest.skipUnless((BUILT / "subject").exists(), "needs hipcc")
class NoMappingTest(Helpers, harness.TestCase):
    subject = BUILT / "subject"
    environment = {"LD_LIBRARY_PATH": BUILT / "rocm7", "XDG_CACHE_HOME": BUILT / "cache",
                   "KERNTAPE_DOUBLE_KERNELS": BUILT / "libsubject_kernels.so"}

    def put_before_the_double(self, source):
        """A runtime with these functions, which takes all others from the double."""
        library = "cc", "-shared", "-fPIC", "-x", "c", "-", "-x", "none"
        self.execute(*library, "-o", "libdouble.so", input="")
        self.execute(*library, "-o", "libamdhip64.so.7", "-Wl,--no-as-needed", "-L.", "-ldouble",
                     input=source)
        (self.folder / "libdouble.so").unlink()
        (self.folder / "libdouble.so").symlink_to(BUILT / "rocm7" / "libamdhip64.so.7")
        (self.folder / "libamdhip64.so").symlink_to("libamdhip64.so.7")
        self.environment = {**self.environment, "LD_LIBRARY_PATH": f"{self.folder}:{BUILT}/rocm7"}

    def test_memory_moves_where_it_cannot_be_mapped(self):
        tape = self.tape_of("advance")
        self.put_before_the_double(NO_MAPPING)
        report = self.replay(tape)
        self.assertEqual(report["verdict"], "same")
        self.assertIn("hipMemSetAccess", report["moved"])
        self.assertRegex(self.reproduce(self.extract(tape, 1)), r"(?s)pointers moved.*bit for bit")


if __name__ == "__main__":
    harness.main()
