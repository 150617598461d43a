"""`ranks`, and reading a job of which some logs are missing or damaged."""

import shutil
import time

import harness
import job
import trainer


class OnTheDouble(trainer.TestCase):
    def findings(self, tape, *keys):
        return [tuple(finding.get(key) for key in keys)
                for finding in self.check_ranks(tape)["findings"]]

    def test_a_sound_job_has_no_finding(self):
        for words in "sharded pooled", "pipeline", "graph", "every":
            self.assert_has(self.check_ranks(self.job(words)), verdict="none", unchecked=[])

    def test_a_damaged_result_names_the_odd_rank(self):
        keys = "check", "rank", "function", "sequence", "certain"
        for rank in range(3):
            self.assertEqual(self.findings(self.job("replicated", damage=(rank, 2)), *keys),
                             [("replica", rank, "ncclAllReduce", 2, True)])
        self.assertEqual(self.findings(self.job("pipeline", damage=(2, 3)), *keys),
                         [("replica", 2, "ncclRecv", 3, False),
                          ("replica", 1, "ncclSend", 3, False)])

    def test_another_count(self):
        report = self.check_ranks(self.job("replicated", fault="count 0 2"))
        self.assertEqual(len(report["findings"]), 1)
        self.assert_has(report["findings"][0], check="order", rank=0, sequence=2, count=2047,
                        agreeing=2, compared=3, device=0)
        self.assert_has(report["findings"][0]["with"], count=2048)

    def test_a_job_that_hangs_is_explained_after_it_is_killed(self):
        tape, ranks = self.start_job("replicated", fault="skip 1 2")
        self.finish([ranks[1]])
        deadline = time.monotonic() + 20
        while time.monotonic() < deadline and not any(
                finding["waiting"] == [0, 2] and finding["sequence"] == 4
                for finding in self.check_ranks(tape)["findings"]):
            time.sleep(0.05)
        self.kill(ranks)
        self.assertEqual(
            self.findings(tape, "check", "rank", "function", "sequence", "waiting", "absent"),
            [("stuck", 1, "ncclAllReduce", 4, [0, 2], [1])])

    def test_a_rank_whose_window_lacks_a_collective_is_not_stuck(self):
        tape = self.job("pipeline", flags=("--only-launches", "1-2,7-8"))
        self.assert_has(self.check_ranks(tape), verdict="inconclusive", findings=[])

    def test_a_ring(self):
        tape = self.job("graph", flags=("--keep-last", "1M"), damage=(1, 3))
        self.assertEqual(self.findings(tape, "check", "rank"), [("replica", 1)])

    def test_a_job_stores_each_module_once(self):
        tape = self.job("replicated", flags=("--launch", 2))
        module, = (tape / "shared-code").iterdir()
        self.kerntape("check", tape)
        self.kerntape("replay", tape, "--rank", 2, "--launch", 2)
        self.assertEqual(list(self.job("replicated").glob("rank*/*.pack")), [])
        module.write_bytes(module.read_bytes()[:-9] + bytes(9))
        self.assertIn(f"{module.name}: damaged", self.kerntape("check", tape, status=2).stderr)
        module.unlink()
        self.assertIn("is missing", self.kerntape("check", tape, status=2).stderr)


class MadeUp(job.TestCase):
    def job(self, *words, ranks=4, launches=500):
        self.tapes += 1
        tape = self.folder / f"{self.tapes}.tape"
        self.execute(harness.PROGRAMS / "made_up_job", tape, ranks, launches, self.tapes, *words)
        return tape

    def only_finding(self, tape):
        findings = self.check_ranks(tape)["findings"]
        self.assertEqual(len(findings), 1, findings)
        return findings[0]

    def test_replicas_agree_and_shards_need_not(self):
        self.assert_has(self.check_ranks(self.job()), verdict="none", parameters=8, steps=5)
        self.assert_has(self.check_ranks(self.job("states")), verdict="none", parameters=8)
        self.assert_has(self.check_ranks(self.job("sharded")), verdict="none", parameters=0)

    def test_a_changed_parameter(self):
        for rank in 0, 9:
            finding = self.only_finding(self.job(f"flip={rank},3", ranks=10))
            self.assert_has(finding, check="replica", rank=rank, host=f"node{rank // 8}",
                            device=rank % 8, kernel="flip", launch=201, tensor="layers.3.weight",
                            certain=True, agreeing=9, context={"step": 3})

    def test_two_ranks_are_both_named(self):
        self.assertEqual([(finding["rank"], finding["kernel"], finding["certain"]) for finding
                          in self.check_ranks(self.job("flip=1,3", ranks=2))["findings"]],
                         [(1, "flip", False), (0, "update", False)])

    def test_two_odd_ranks_at_different_times(self):
        self.assertEqual([(finding["rank"], finding["context"]["step"]) for finding in
                          self.check_ranks(self.job("flip=4,2", "flip=1,4", ranks=5))["findings"]],
                         [(4, 2), (1, 4)])

    def test_a_change_that_no_operation_made(self):
        self.assert_has(self.only_finding(self.job("stray=1,3")), rank=1, launch=204,
                        window={"first_launch": 197, "last_launch": 204})

    def test_level_step(self):
        self.assert_has(self.only_finding(self.job("states", "stray=2,4")), rank=2,
                        tensor="layers.3.weight", context={"step": 4})

    def test_a_parameter_that_never_agreed_is_no_finding_and_no_pass(self):
        report = self.check_ranks(self.job("flip=1,1"))
        self.assertEqual(report["verdict"], "inconclusive")
        self.assertIn("rank 0 and rank 1", report["unchecked"][0])

    def test_nor_is_a_later_one_of_the_same_name(self):
        report = self.check_ranks(self.job("anew=1,3"))
        self.assertEqual(report["verdict"], "inconclusive")
        self.assertIn("made after the first step", report["unchecked"][0])

    def test_the_step_in_which_a_rank_skipped(self):
        drifted, finding = self.check_ranks(self.job("skip=2,3"))["findings"]
        self.assert_has(drifted, check="replica", rank=2, launch=293)
        self.assert_has(finding, check="stuck", rank=2, waiting=[0, 1, 3], sequence=33)
        self.assert_has(finding["slip"], sequence=17, usual_step=3)

    def test_diff_names_the_rank_among_many(self):
        self.assert_first(self.job(ranks=40), self.job("input=27,4", ranks=40), rank=27,
                          type="copy", context={"step": 4}, certain=True)

    def harm(self, tape, how):
        log, = tape.glob("rank1-*/events.log")
        data = log.read_bytes()
        if how == "missing":
            shutil.rmtree(log.parent)
        else:
            log.write_bytes(data[:9000] if how == "cut" else data[:9000] + b"x" * 9 + data[9009:])
        return tape

    def test_a_lost_rank_is_named_and_the_others_are_read(self):
        whole = self.job()
        for how in "missing", "cut", "damaged":
            with self.subTest(how):
                tape = self.harm(self.job(), how)
                for command in (("diff", whole, tape), ("diff", tape, whole), ("diff", tape, tape),
                                ("ranks", tape), ("show", tape, "--nan")):
                    self.assertRegex(self.kerntape(*command, status=3).stdout, "rank ?1")
                faulty = self.harm(self.job("flip=3,2"), how)
                self.assert_first(whole, faulty, rank=3)
                self.assert_has(self.only_finding(faulty), rank=3, compared=3)

    def test_one_rank_alone_proves_nothing(self):
        self.assertEqual(self.check_ranks(self.job(ranks=1))["verdict"], "inconclusive")
        self.assert_refused("ranks", "nowhere", naming="nowhere")


if __name__ == "__main__":
    harness.main()
