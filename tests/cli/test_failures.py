"""Bad input and bad outputs. No failure may touch an existing file or leave a new one."""

import resource
import stat

from formats import coordinate_text
from harness import PROGRAM, CommandTest, on_every_device, stage_names

SOLVE = "solve A.mtx -o x.csv --trace t.json --plot p.svg"
BANNER = "%%MatrixMarket matrix coordinate real symmetric\n"


class WithOldOutputs(CommandTest):
    def setUp(self):
        super().setUp()
        self.generate("lap3d 10")
        for name in ["x.csv", "t.json", "p.svg"]:
            self.write(name, "precious")


class BadInput(WithOldOutputs):
    @on_every_device
    def test_an_indefinite_matrix_names_its_row_as_the_file_counts(self):
        matrix = [[2, 0, 0], [0, 2, 0], [0, 0, -1]]
        for base in [0, 1]:
            self.write("A.mtx", coordinate_text(matrix, "symmetric", base))
            line = f"{SOLVE} --method cholesky --index-base {base}"
            self.assert_refused(line, f"row {2 + base}", status="not_positive_definite")

    @on_every_device
    def test_a_method_that_the_symmetry_does_not_allow(self):
        self.generate("convection 3")
        for method in ["cholesky", "ldl"]:
            self.assert_refused(f"{SOLVE} --method {method}", "symmetric")

    @on_every_device
    def test_a_structurally_singular_matrix_has_its_rank_in_the_report(self):
        self.write("A.mtx", coordinate_text([[0, 0, 1], [0, 0, 2], [3, 4, 5]]))
        report = self.assert_refused(SOLVE, "singular", status="singular")
        self.assertEqual(report["result"]["structural_rank"], 2)
        self.assertRegex(self.text(SOLVE, "singular")[0], r"(?m)^structural rank +2$")

    def test_an_overflow_of_a_times_ones_is_not_blamed_on_b(self):
        for huge, option, name, row in [
            (1e308, "", "A*ones", 2),
            (1e308, "--transpose", "A^T*ones", 1),
            (3e38, "--precision single", "A*ones", 2),
        ]:
            self.write("A.mtx", coordinate_text([[huge, 0], [huge, huge]]))
            self.assert_refused(f"{SOLVE} {option}", name, "overflows", f"row {row}")

    def test_a_malformed_file_names_its_line(self):
        for entry in ["2 2 nan", "2 2 x", "3 2 1", "2"]:
            with self.subTest(entry):
                self.write("A.mtx", f"{BANNER}2 2 2\n1 1 1\n{entry}\n")
                self.assertRegex(self.assert_refused(SOLVE, "A.mtx")["message"], r"\b4\b")

    def test_a_header_that_claims_too_much_takes_no_memory(self):
        self.write("A.mtx", f"{BANNER}2000000 2000000 1000000000000\n1 1 1\n")
        self.assertLess(self.assert_refused(SOLVE)["peak_host_bytes"], 1 << 28)

    def test_a_missing_file_is_named(self):
        self.assert_refused(f"{SOLVE} absent.npy", "absent.npy", status="io_error")

    def test_mismatched_sizes_are_refused_before_the_analysis(self):
        self.write("b.txt", "1\n2\n")
        report = self.assert_refused(f"{SOLVE} b.txt", "b.txt has 2 rows", "1,000")
        self.assertEqual(stage_names(report), ["read"])
        self.write("A.mtx", coordinate_text([[1, 0, 1], [0, 1, 0]]))
        self.assert_refused(SOLVE, "square")

    def test_no_output_replaces_the_matrix(self):
        self.generate("lap2d 5")
        for line in (
            "solve A.mtx -o ./A.mtx",
            "solve A.mtx --method cg --history A.mtx",
            "trisolve A.mtx b.csv --triangle lower -o A.mtx",
            "analyze A.mtx --trace A.mtx",
            "qr A.mtx -o A.mtx",
            "qr A.mtx --q A.mtx",
        ):
            with self.subTest(line):
                self.assert_refused(line, "would overwrite the input")

    def test_no_output_replaces_another_input(self):
        self.generate("lap2d 5")
        self.write("v.txt", "".join(f"{row}\n" for row in range(25)))
        for line in (
            "solve A.mtx --permutation v.txt -o v.txt",
            "solve A.mtx v.txt --permutation v.txt -o v.txt",
            "analyze A.mtx --permutation v.txt --trace v.txt",
            "solve A.mtx --method cg --near-null-space v.txt -o v.txt",
            "solve A.mtx --method cg --guess v.txt --history v.txt",
            "solve A.mtx v.txt --method cg --history v.txt",
        ):
            with self.subTest(line):
                self.assert_refused(line, "would overwrite the input")

    def test_the_solution_may_replace_its_guess(self):
        self.generate("lap2d 5")
        self.write("x.txt", "0\n" * 25)
        self.report("solve A.mtx --method cg --guess x.txt -o x.txt")
        self.assertTrue(all(abs(float(word) - 1) < 1e-6 for word in self.read("x.txt").split()))

    def test_a_default_right_hand_side_of_zeros_is_pointed_out(self):
        self.write("A.mtx", coordinate_text([[1, -1, 0], [-1, 2, -1], [0, -1, 1]]))
        (warning,) = self.report("solve A.mtx --method cg")["warnings"]
        self.assertIn("is zero, so A is singular", warning)

    def test_results_beyond_any_memory_are_refused_with_their_size(self):
        if b"__asan_init" in PROGRAM.read_bytes():
            self.skipTest("AddressSanitizer ends a program that asks for so much")
        self.write("X.mtx", "%%MatrixMarket matrix coordinate real general\n10000000 1 0\n")
        self.assert_refused("knn X.mtx -k 9999999 -o i.npy", "GiB", status="out_of_memory")

    @on_every_device
    def test_a_factor_beyond_the_limit_is_refused_after_the_analysis(self):
        self.generate("lap2d 150")
        order = "--ordering natural"
        least = "" if self.device == "cpu" else "--device-memory-limit 1M"  # in hybrid memory
        predicted = self.report(f"analyze A.mtx {order} {least}")["result"]["predicted_bytes"]
        option = "--memory-limit" if self.device == "cpu" else "--device-memory-limit"
        line = f"{SOLVE} {order} {option} {predicted - 1}"
        report = self.assert_refused(line, status="out_of_memory")
        self.assertRegex(report["message"], r"needs [\d.]+ MiB .* limit is [\d.]+ MiB")
        self.assertEqual(report["result"]["predicted_bytes"], predicted)

    @on_every_device
    def test_an_inaccurate_solution_is_not_written(self):
        self.write("b.txt", "\n".join(str(1 / row) for row in range(1, 1001)))
        line = f"{SOLVE} b.txt --max-backward-error 1e-30"
        report = self.assert_refused(line, status="inaccurate")
        self.assertGreater(report["result"]["backward_error"], 1e-30)
        self.assertIn("backward error", self.text(line, "inaccurate")[0])

    def test_a_gpu_that_is_not_there_is_not_replaced_by_the_cpu(self):
        self.assert_refused(f"{SOLVE} --device cuda:999", "CUDA", status="device_unavailable")


class Outputs(WithOldOutputs):
    def test_an_unwritable_output_is_noticed_before_any_work(self):
        for option, ending in {"-o": ".mtx", "--trace": ".json", "--plot": ".svg"}.items():
            (self.folder / f"folder{ending}").mkdir()
            for stem in ["absent/f", "folder", "A.mtx/f", "n" * 300]:
                path = stem + ending
                report = self.assert_refused(f"{SOLVE} {option} {path}", path, status="io_error")
                self.assertEqual(report["stages"], [])

    def test_a_failed_write_spares_all_outputs(self):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

        limited = {"status": "io_error", "preexec_fn": limit_files}
        report = self.assert_refused(SOLVE, "x.csv", **limited)
        self.assertNotIn(".linrail-", report["message"])
        self.generate("tridiagonal 3")  # the solution now fits, but the trace does not
        self.assert_refused(SOLVE, "t.json", **limited)

    def test_success_replaces_all_outputs_and_leaves_nothing_else(self):
        before = self.contents()
        self.text(SOLVE)
        self.assertEqual(self.contents().keys(), before.keys())
        self.assertNotIn(b"precious", self.contents().values())

    def test_a_replaced_file_keeps_its_link_and_its_permissions(self):
        target = self.folder / "x.csv"
        target.chmod(0o600)
        (self.folder / "link.csv").symlink_to("x.csv")
        self.text("solve A.mtx -o link.csv")
        self.assertEqual(len(self.read("x.csv").split()), 1000)
        self.assertEqual(stat.S_IMODE(target.stat().st_mode), 0o600)

    def test_a_link_to_a_new_file_is_followed(self):
        (self.folder / "link.csv").symlink_to("new.csv")
        self.text("solve A.mtx -o link.csv")
        self.assertEqual(len(self.read("new.csv").split()), 1000)

    def test_a_redirected_stream_is_appended_to(self):
        with open(self.folder / "t.json", "a") as log:
            self.text("analyze A.mtx --trace /dev/stderr", stderr=log)
        self.assertRegex(self.read("t.json"), "^precious.*traceEvents")

    def test_a_pipe_is_written_directly(self):
        output, _ = self.text("solve A.mtx -o /dev/fd/1")
        for line in output.splitlines()[:1000]:
            self.assertAlmostEqual(float(line), 1)
