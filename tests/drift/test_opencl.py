"""drift on a real runtime: a network as several kernels a layer, and as one."""

import json

import harness

NETWORK = harness.PROGRAMS / "drift_network"
STATUS = {"identical": 0, "close": 0, "drifts": 1, "inconclusive": 3}


class NetworkTest(harness.TestCase):
    environment = {"OCL_ICD_VENDORS": "pocl.icd"}

    def tape(self, *words, flags=("--sketch",)):
        return self.record(NETWORK, *words, flags=flags).tape

    def drift(self, a, b, verdict):
        report = json.loads(self.kerntape("drift", a, b, "--json", status=STATUS[verdict]).stdout)
        self.assertEqual(report["verdict"], verdict, report)
        return report

    def test_sketches_change_nothing_else(self):
        tape = self.record_faithfully(NETWORK, "plain", flags=["--sketch"]).tape
        self.kerntape("check", tape)
        self.assert_same(tape, self.tape("plain", flags=()))
        self.assertEqual(self.drift(tape, self.tape("plain"), "identical")["matched"], 12)

    def test_fused_is_close_to_plain(self):
        plain, fused = self.tape("plain"), self.tape("fused")
        report = self.drift(plain, fused, "close")
        self.assertEqual((report["matched"], report["unmatched"], "first" in report), (4, 8, False))
        self.assertEqual([(point["launch"], point["launch_b"]) for point in report["curve"]],
                         [(3, 1), (6, 2), (9, 3), (12, 4)])
        self.assertEqual(report["first_unequal"]["launch"], 3)
        self.assertIn(f"kerntape drift {plain} {fused}",
                      self.kerntape("diff", plain, fused, status=1).stdout)

    def test_a_small_slip_and_a_gross_one_are_named_from_either_side(self):
        plain = self.tape("plain")
        for slip in "slope=1.001", "slope=-1", "slope=nan":
            with self.subTest(slip):
                fused = self.tape("fused", slip)
                first = self.drift(plain, fused, "drifts")["first"]
                self.assertEqual((first["launch"], first["in_b"]["launch"], first["certain"]),
                                 (9, 3, False))
                self.assertLess(first["input_error"], 2e-6)
                self.assertEqual(self.drift(fused, plain, "drifts")["first"]["launch"], 3)

    def test_other_data_is_blamed_on_no_kernel(self):
        first = self.drift(self.tape("plain"), self.tape("fused", "bias=1.01"), "drifts")["first"]
        self.assertEqual((first["launch"], first["given"], first["elements"]), (8, True, 128))

    def test_a_run_that_lacks_the_last_layer_is_not_close(self):
        plain, short = self.tape("plain"), self.tape("fused", "layers=3")
        self.assertIn("other results", self.drift(plain, short, "inconclusive")["reason"])
        self.drift(short, plain, "inconclusive")

    def test_a_run_may_stage_its_result_and_report_more(self):
        self.drift(self.tape("plain"), self.tape("fused", "staged=1"), "close")

    def test_a_tuners_trials_do_not_count(self):
        plain = self.tape("plain", "layers=1")
        for words in ["trials=20"], ["twice=1"], ["trials=1", "twice=1"]:
            with self.subTest(words):
                self.drift(self.tape("plain"), self.tape("fused", *words), "close")
                self.drift(plain, self.tape("fused", "layers=2", *words), "inconclusive")

    def test_a_slip_that_creeps_is_not_called_close(self):
        tapes = [self.record(harness.PROGRAMS / name, flags=["--sketch"]).tape
                 for name in ("heat-opencl", "heat-opencl-tiled")]
        self.assertEqual(self.drift(*tapes, "inconclusive")["first_unequal"]["launch"], 12)

    def test_an_error_that_may_come_from_outside_a_window_is_not_judged(self):
        plain = self.tape("plain", flags=["--sketch", "--only-launches", "4-12"])
        for slope, verdict in (1, "close"), (1.01, "inconclusive"):
            self.drift(plain, self.tape("fused", f"slope={slope}",
                                        flags=["--sketch", "--only-launches", "2-4"]), verdict)

    def test_unrelated_runs_are_inconclusive(self):
        report = self.drift(self.tape("plain"), self.tape("fused", "seed=1"), "inconclusive")
        self.assertEqual(report["matched"], 0)

    def test_a_larger_batch_is_compared_by_rows(self):
        small, large = self.tape("plain", "rows=8"), self.tape("plain")
        self.assertIn("--sketch-rows 0/8", self.kerntape("drift", small, large, status=3).stdout)
        rows = self.tape("plain", flags=["--sketch-rows", "0-7/64"])
        self.assertTrue(self.drift(small, rows, "identical")["by_rows"])
        others = self.drift(small, self.tape("plain", flags=["--sketch-rows", "1/8"]), "drifts")
        self.assertEqual((others["first"]["launch"], others["first"]["given"]), (1, True))

    def test_what_mixes_the_rows_of_a_batch_is_no_slip(self):
        def drift(words, verdict, *slip):
            return self.drift(self.tape("plain", "rows=8", words),
                              self.tape("fused", words, *slip, flags=["--sketch-rows", "0/8"]),
                              verdict)

        self.assertEqual(drift("mean=3", "close")["mixed"], 2)
        self.assertEqual(drift("mean=3", "drifts", "slope=1.01")["first"]["launch"], 9)
        self.assertIn("size of the batch", drift("mean=0", "inconclusive")["reason"])

    def test_stored_values_do_for_sketches(self):
        full = ["--level", "full"]
        plain = self.tape("plain", flags=full)
        self.drift(plain, self.tape("plain"), "identical")
        first = self.drift(plain, self.tape("fused", "slope=1.01", flags=full), "drifts")["first"]
        self.assertAlmostEqual(first["error"] / first["true_error"], 1, delta=0.3)

    def test_a_hunt_gives_the_values_and_a_reproducer_of_each_side(self):
        hunt = json.loads(self.kerntape("hunt", "--drift", "--json", "-o", "hunt", "--", NETWORK,
                                        "plain", "rows=8", ":::", NETWORK, "fused", "slope=1.01",
                                        "rows=8", status=1).stdout)
        first = hunt["drift"]["first"]
        self.assertEqual((hunt["found"], hunt["runs"], first["launch"]), ("drift", 4, 9))
        gaps = [abs(element["a"] - element["b"]) for element in first["worst"]]
        self.assertEqual((len(gaps), gaps), (5, sorted(gaps, reverse=True)))
        self.assertEqual(hunt["reproducers"], ["hunt/repro-a", "hunt/repro-b"])
        for folder in hunt["reproducers"]:
            self.execute("make", "-C", folder, "run", env={"LD_PRELOAD": ""})

    def test_a_hunt_chooses_the_rows(self):
        self.assertIn("Identical in the chosen rows", self.kerntape(
            "hunt", "--drift", "--", NETWORK, "plain", ":::", NETWORK, "plain", "rows=8").stdout)

    def test_bad_input_is_refused(self):
        tape = self.tape("fused", flags=())
        self.assert_refused("drift", tape, tape, naming="record it with --sketch")
        for flag, value in (("--sketch-rows", "8/8"), ("--sketch-rows", "0"),
                            ("--sketch-type", "real"), ("--level", "calls")):
            self.assert_refused("record", "--sketch", flag, value, "-o", "new.tape", "--", "true",
                                naming=value)


if __name__ == "__main__":
    harness.main()
