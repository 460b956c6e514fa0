"""Answers and figures of analyze and solve."""

import itertools

from formats import array_text, coordinate_text, parse_array, product, single_npy, transposed
from harness import CommandTest, on_every_device, stage_names

REAL = [[4, 1, 0], [1, 3, 1], [0, 1, 2]]
HERMITIAN = [[4, 1 - 2j, 0], [1 + 2j, 5, 1j], [0, -1j, 2]]
INDEFINITE = [[0, 2, 0], [2, 0, 1], [0, 1, 3]]
COMPLEX_SYMMETRIC = [[0, 1 + 2j, 0], [1 + 2j, 5j, 1], [0, 1, 2]]
UNSYMMETRIC = [[0, 2, 1], [3, 0, 0], [1, -1, 4]]
COMPLEX_UNSYMMETRIC = [[0, 2j, 1], [3 - 1j, 0, 0], [1, -1, 4j]]
KINDS = [
    (REAL, "symmetric", "cholesky"),
    (HERMITIAN, "hermitian", "cholesky"),
    (INDEFINITE, "general", "ldl"),
    (COMPLEX_SYMMETRIC, "symmetric", "ldl"),
    (UNSYMMETRIC, "general", "lu"),
    (COMPLEX_UNSYMMETRIC, "general", "lu"),
]
REAL_X = [[1, -4], [2, 5], [3, 0.5]]
COMPLEX_X = [[1 + 1j, -4], [2, 5j], [3 - 2j, 0.5]]


class Answers(CommandTest):
    def assert_solves_to(self, line, expected, tolerance=1e-13):
        report = self.report(f"solve {line} -o X.mtx")
        for row, expected_row in zip(parse_array(self.read("X.mtx")), expected, strict=True):
            for value, expected_value in zip(row, expected_row, strict=True):
                self.assertAlmostEqual(value, expected_value, delta=tolerance)
        return report

    @on_every_device
    def test_every_method_mixes_real_and_complex_and_transposes_without_conjugating(self):
        for matrix, symmetry, method in KINDS:
            self.write("A.mtx", coordinate_text(matrix, symmetry))
            for sides, option in itertools.product([REAL_X, COMPLEX_X], ["", "--transpose"]):
                with self.subTest(matrix=matrix, sides=sides, option=option):
                    self.write("B.mtx", array_text(sides))
                    report = self.report(f"solve A.mtx B.mtx -o X.mtx {option}")
                    self.assertEqual(report["result"]["method"], method)
                    operator = transposed(matrix) if option else matrix
                    solved = product(operator, parse_array(self.read("X.mtx")))
                    for left, right in zip(sum(solved, []), sum(sides, []), strict=True):
                        self.assertLess(abs(left - right), 1e-13)

    @on_every_device
    def test_without_b_the_solution_is_ones_and_the_report_says_so(self):
        for matrix, symmetry, _ in KINDS:
            self.write("A.mtx", coordinate_text(matrix, symmetry))
            for option in ["", "--transpose"]:
                result = self.assert_solves_to(f"A.mtx {option}", [[1]] * 3)["result"]
                self.assertIn("*ones", result["right_hand_side"])
                self.assertLess(result["forward_error"], 1e-13)
        self.assertIn("A*ones", self.text("solve A.mtx")[0])

    def test_a_file_may_count_from_zero(self):
        self.write("A.mtx", coordinate_text(REAL, "symmetric", base=0))
        self.assert_solves_to("A.mtx --index-base 0", [[1]] * 3)
        self.assert_refused("solve A.mtx", "A.mtx")

    @on_every_device
    def test_precision_is_single_only_if_asked_or_if_every_input_is(self):
        sides = product(REAL, REAL_X)
        self.write("A.mtx", coordinate_text(REAL))
        self.write("B.mtx", array_text(sides))
        (self.folder / "A.npy").write_bytes(single_npy(REAL))
        (self.folder / "B.npy").write_bytes(single_npy(sides))
        for line, precision, tolerance in [
            ("A.npy B.npy", "single", 1e-5),
            ("A.npy B.mtx", "double", 1e-13),
            ("A.mtx B.npy", "double", 1e-13),
            ("A.npy B.npy --precision double", "double", 1e-13),
            ("A.mtx B.mtx --precision single", "single", 1e-5),
        ]:
            report = self.assert_solves_to(line, REAL_X, tolerance)
            self.assertEqual(report["precision"], precision, line)

    @on_every_device
    def test_the_bits_do_not_depend_on_threads_or_repeats(self):
        self.generate("elasticity 6")
        self.text("solve A.mtx -o first.csv --threads 1")
        self.text("solve A.mtx -o second.csv --threads 3 --repeat 2")
        self.assertEqual(self.read("first.csv"), self.read("second.csv"))

    @on_every_device
    def test_a_gzipped_matrix_from_practice(self):
        self.link_real_matrix("bcsstk14")
        report = self.report("solve A.mtx.gz")
        self.assertEqual(report["device"], self.device)
        self.assertLessEqual(report["result"]["backward_error"], 1e-14)

    @on_every_device
    def test_checks_can_be_skipped(self):
        self.generate("lap2d 8")
        unrefined = self.report("solve A.mtx --no-refine")["result"]
        self.assertEqual(unrefined["refinement_steps"], 0)
        self.assertLess(unrefined["backward_error"], 1e-14)
        self.assertGreater(unrefined["condition_estimate"], 1)
        self.assertIsNone(self.report("solve A.mtx --no-check")["result"]["backward_error"])
        self.assertIsNone(self.report("solve A.mtx --no-condition")["result"]["condition_estimate"])


class Analysis(CommandTest):
    @on_every_device
    def test_analyze_predicts_what_solve_reports(self):
        self.generate("lap3d 6")
        predicted = self.report("analyze A.mtx")
        solved = self.report("solve A.mtx")
        self.assertEqual(stage_names(predicted), ["read", "analyze"])
        self.assertIsNone(predicted["result"]["backward_error"])
        for key in ["method", "ordering", "factor_nonzeros", "flops", "predicted_bytes"]:
            self.assertEqual(predicted["result"][key], solved["result"][key])

    def test_the_ordering_decides_the_fill_of_an_arrow(self):
        n = 12
        self.generate(f"arrow {n}")
        self.write("from0.txt", "\n".join(map(str, reversed(range(n)))))
        self.write("from1.txt", " ".join(map(str, range(n, 0, -1))))
        sparse = (2 * n - 1, 4 * (n - 1) + 1)
        full = (n * (n + 1) // 2, n * (n + 1) * (2 * n + 1) // 6)
        for option, expected in [
            ("--ordering natural --method cholesky", sparse),
            ("--ordering amd", sparse),
            ("--permutation from0.txt", full),
            ("--permutation from1.txt", full),
        ]:
            result = self.report(f"analyze A.mtx {option}")["result"]
            self.assertEqual((result["factor_nonzeros"], result["flops"]), expected, option)

    def test_a_bad_permutation_is_refused(self):
        self.generate("tridiagonal 3")
        for rows, phrase in [
            ("1 2", "3 rows"),
            ("1 2 2", "entry 3"),
            ("1 4 2", "entry 2"),
            ("0 1 3", "from 0 to 2"),
            ("1 2.5 3", "2.5"),
        ]:
            self.write("P.txt", rows.replace(" ", "\n"))
            self.assert_refused("solve A.mtx --permutation P.txt", "P.txt", phrase)
