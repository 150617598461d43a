#!/usr/bin/env python3
"""Times `drift` beside `diff`, on made-up tapes of a million launches and of a tenth.

It needs an optimised build with -DKERNTAPE_TESTS=ON, 2 GB in TMPDIR and 4 GB of memory.
"""

import os
import subprocess
import tempfile

from reading import BUILD, SIZES, measure


def main() -> None:
    for launches in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            for seed, name in enumerate("ab", 1):
                subprocess.run([BUILD / "tests" / "bin" / "bench_long_tape", f"{folder}/{name}",
                                str(launches), str(seed)],
                               env={**os.environ, "SKETCHES": "1"}, check=True)
            diff, drift = (measure(BUILD, [command, "a", "b"], 0, folder)
                           for command in ("diff", "drift"))
        print(f"{launches:9,} launches: diff {diff[0]:.2f} s, drift {drift[0]:.2f} s of CPU "
              f"({drift[0] / diff[0]:.1f}x) and {drift[2]:,.0f} MB")


if __name__ == "__main__":
    main()
