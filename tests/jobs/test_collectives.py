"""Collectives as operations, and `diff`, the NaN search and `why` through them."""

import json

import harness
import trainer

SCHEMES = "replicated", "sharded", "pipeline", "graph", "every"


class Recording(trainer.TestCase):
    def collectives(self, tape, rank, *keys):
        return [tuple(op.get(key) for key in keys)
                for op in self.show(tape, "--rank", rank, type="collective")]

    def test_equal_jobs_are_the_same(self):
        for words in (*SCHEMES, *(f"{scheme} pooled" for scheme in SCHEMES),
                      "pipeline nonblocking"):
            with self.subTest(words):
                tape = self.faithful_job(words)
                self.assert_same(tape, self.job(words))

    def test_the_library_keeps_its_memory_and_kernels_to_itself(self):
        ops = self.show(self.job("replicated nonblocking"), "--rank", 1)
        self.assertEqual([op["kernel"].split("(")[0] for op in ops if op["type"] == "launch"],
                         ["layer", "root", "update"] * 4)
        self.assert_has(ops[-1], allocations=6, sets=0, gaps=0, modules=1, collectives=4)

    def test_every_form_has_its_buffers_and_its_number(self):
        tape = self.job("every")
        keys = "function", "communicator", "sequence", "input", "output"
        steps = [[(*op[:3], *((part or {}).get("bytes", 0) // 8192 for part in op[3:]))
                  for op in self.collectives(tape, rank, *keys)[11:22]] for rank in (0, 1)]
        self.assertEqual(steps[0], [
            ("ncclAllGather", 1, 9, 1, 3), ("ncclAlltoAll", 1, 10, 3, 3),
            ("ncclReduceScatter", 1, 11, 3, 1), ("ncclGather", 1, 12, 1, 3),
            ("ncclScatter", 1, 13, 3, 1), ("ncclAllReduce", 2, 2, 1, 1),
            ("ncclRecv", 1, 2, 0, 1), ("ncclSend", 1, 2, 1, 0), ("ncclReduce", 1, 14, 1, 0),
            ("ncclBcast", 1, 15, 0, 1), ("ncclBroadcast", 1, 16, 1, 1)])
        self.assertEqual([op[3:] for op in steps[1]], [
            (1, 3), (3, 3), (3, 1), (1, 0), (0, 1), (1, 1), (0, 1), (1, 0), (1, 1), (1, 0), (0, 1)])
        self.assertEqual(
            self.collectives(tape, 0, "communicator_rank", "communicator_size", "count",
                             "element_type", "reduction")[5], (1, 2, 2048, "f32", "sum"))

    def test_a_graph_counts_each_execution(self):
        self.assertEqual(
            self.collectives(self.job("graph"), 2, "function", "sequence", "node")[2:4],
            [("ncclAllReduce", 3, 3), ("ncclAllGather", 4, 5)])

    def test_a_window_keeps_the_count(self):
        tape = self.job("replicated", flags=("--only-launches", "7-9"))
        self.assertIn((3,), self.collectives(tape, 1, "sequence"))

    def test_what_is_not_followed_is_a_gap(self):
        for reason, words, program in (
                ("a group of several collectives", "graph grouped", trainer.TRAINER),
                ("linked statically", "replicated", trainer.BUILT / "static_trainer")):
            tape = self.job(words, program=program)
            gaps = self.show(tape, "--rank", 0, type="gap", status=None)
            self.assertIn(reason, " ".join(gap["reason"] for gap in gaps))
            self.assert_inconclusive(tape, tape)

    def test_one_rank_replays_with_what_the_others_sent(self):
        for words, level in ("every", "replay"), ("every pooled", "full"), ("graph", "replay"):
            self.kerntape("replay", self.faithful_job(words, flags=("--level", level)),
                          "--rank", 1)


class Blame(trainer.TestCase):
    def test_an_input_is_named_on_its_rank(self):
        for words in SCHEMES + tuple(f"{scheme} pooled" for scheme in SCHEMES):
            with self.subTest(words):
                rank = 0 if "pipeline" in words else 2
                a, b = self.job(words), self.job(words, fault=f"input {rank} 3")
                upload = [op for op in self.show(a, "--rank", rank, type="copy")
                          if op["from"] == "host"][3]
                report = self.diff(a, b)
                self.assert_has(report["first"], rank=rank, operation=upload["operation"],
                                detail="host_bytes", certain=True, reaches_host=True)
                self.assertEqual(len(report["origins"]), 1, report["origins"])
                for process in report["processes"]:
                    if process["rank"] != rank:
                        self.assert_has(process["first"], type="collective", detail="received")

    def test_the_text_says_which_way_it_went(self):
        text = self.kerntape("diff", self.job("pipeline"),
                             self.job("pipeline", fault="input 0 2"), status=1).stdout
        self.assertRegex(text, r"rank 2 .*: different from a collective .*, by way of rank 1\n")

    def test_a_collective_with_equal_inputs_is_blamed_itself(self):
        for words, function in (("replicated", "ncclAllReduce"), ("pipeline", "ncclRecv"),
                                ("replicated pooled", "ncclAllReduce"),
                                ("sharded pooled", "ncclReduceScatter")):
            with self.subTest(words):
                self.assert_first(self.job(words), self.job(words, damage=(1, 2)), rank=1,
                                  function=function, sequence=2, cause="result", certain=True)

    def test_another_count_is_another_operation(self):
        self.assert_first(self.job("replicated"), self.job("replicated", fault="count 1 2"),
                          rank=1, function="ncclAllReduce", sequence=2, cause="sequence")

    def test_a_nan_is_traced_to_its_rank(self):
        for words, rank, launch in (("replicated", 2, 8), ("untyped pooled", 1, 8),
                                    ("sharded pooled", 2, 16), ("graph", 1, 8), ("every", 2, 8),
                                    ("pipeline", 0, 6)):
            with self.subTest(words):
                tape = self.job(words, fault=f"nan {rank} 3")
                report = self.show(tape, "--nan", status=1)[0]
                self.assertEqual(report["rank"], rank, report)
                self.assert_has(report["nan"], launch=launch, fate="reached_host")
        self.assertEqual(report["nan"]["fate_in"]["rank"], 2)
        self.assertEqual(report["nan"]["path"][-1].get("function"), "ncclSend")
        alone = self.show(tape, "--nan", "--rank", 2, status=1)[0]
        self.assertEqual((alone["nan"]["function"], alone["reason"]),
                         ("ncclRecv", "the other ranks were not searched"))
        self.show(self.job("every pooled"), "--nan")

    def why(self, tape, *flags):
        return [(op["depth"], op["rank"], op.get("launch", op.get("function")))
                for op in map(json.loads, self.kerntape("why", tape, "--json", *flags)
                              .stdout.splitlines()) if op["type"] != "copy"]

    def test_why_goes_through_collectives(self):
        self.assertEqual(self.why(self.job("replicated pooled"), "--rank", 1, "--launch", 6,
                                  "--argument", 1, "--depth", 2),
                         [(1, 1, "ncclAllReduce"), (2, 0, 5), (2, 1, 5), (2, 2, 5)])
        self.assertEqual(self.why(self.job("pipeline"), "--rank", 2, "--launch", 1, "--depth", 9),
                         [(1, 2, "ncclRecv"), (2, 1, 2), (3, 1, 1), (4, 1, "ncclRecv"), (5, 0, 2),
                          (6, 0, 1)])


if __name__ == "__main__":
    harness.main()
