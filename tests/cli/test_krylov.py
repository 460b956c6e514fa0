"""Answers of the iterative methods, judged by residuals that are computed here."""

import itertools
import math

from formats import array_text, coordinate_text, parse_array, product, single_npy, transposed
from harness import CommandTest, on_every_device, stage_names
from reference import multiply, norm, read_sparse, relative_residual
from test_solve import COMPLEX_X, HERMITIAN, KINDS, REAL, REAL_X

METHODS = ["cg", "minres", "gmres", "bicgstab"]
PRECONDITIONERS = ["none", "jacobi", "ic0", "ilu0", "ic0-color", "ilu0-color", "fsai", "amg"]
METHODS_IN_PLACE_OF = {"cholesky": METHODS, "ldl": ["gmres"], "lu": ["gmres", "bicgstab"]}


def rigid_body_modes(size):
    """Three translations and three rotations of a cube of nodes."""
    return [
        row
        for z, y, x in itertools.product(range(size), repeat=3)
        for row in ([1, 0, 0, 0, z, -y], [0, 1, 0, -z, 0, x], [0, 0, 1, y, -x, 0])
    ]


class KrylovTest(CommandTest):
    def assert_reaches(self, options, tolerance=1e-8, name="A.mtx", b=None):
        """Solves for `b`, or for A*ones, and checks both the residual and what is said of it."""
        matrix = read_sparse(self.folder / name)
        if b:
            self.write("b.mtx", array_text(transposed([b])))
        report = self.report(f"solve {name} {'b.mtx' if b else ''} -o x.mtx {options}")
        (x,) = transposed(parse_array(self.read("x.mtx")))
        residual = relative_residual(matrix, x, b or multiply(matrix, [1] * len(matrix)))
        self.assertLessEqual(residual, tolerance)
        claimed = report["result"]["relative_residual"]
        self.assertAlmostEqual(claimed, residual, delta=1e-14 + residual / 100)
        return report["result"]

    def assert_solution_is(self, expected, tolerance):
        found = sum(parse_array(self.read("X.mtx")), [])
        for value, expected_value in zip(found, sum(expected, []), strict=True):
            self.assertLess(abs(value - expected_value), tolerance)


class Methods(KrylovTest):
    @on_every_device
    def test_every_method_takes_every_preconditioner(self):
        self.generate("lap2d 24")
        for method, preconditioner in itertools.product(METHODS, PRECONDITIONERS):
            with self.subTest(method=method, preconditioner=preconditioner):
                result = self.assert_reaches(f"--method {method} --precond {preconditioner}")
                self.assertEqual(result["method"], method)
                self.assertEqual(result["preconditioner"], preconditioner)

    @on_every_device
    def test_real_and_complex_mix_and_the_transpose_does_not_conjugate(self):
        for matrix, symmetry, direct_method in KINDS:
            self.write("A.mtx", coordinate_text(matrix, symmetry))
            for method, x, option in itertools.product(
                METHODS_IN_PLACE_OF[direct_method], [REAL_X, COMPLEX_X], ["", "--transpose"]
            ):
                with self.subTest(matrix=matrix, method=method, x=x, option=option):
                    operator = transposed(matrix) if option else matrix
                    self.write("B.mtx", array_text(product(operator, x)))
                    self.text(f"solve A.mtx B.mtx -o X.mtx --method {method} --rtol 1e-12 {option}")
                    self.assert_solution_is(x, 1e-10)

    @on_every_device
    def test_without_b_the_solution_is_ones_and_the_report_says_so(self):
        self.generate("convection 4")
        for option, side in [("", "A*ones"), ("--transpose", "A^T*ones")]:
            report = self.report(f"solve A.mtx -o X.mtx --method gmres {option}")
            self.assert_solution_is([[1]] * 64, 1e-6)
            self.assertIn(side, report["result"]["right_hand_side"])
            self.assertLess(report["result"]["forward_error"], 1e-6)
            self.assertEqual(stage_names(report), ["read", "setup", "solve", "write"])
            self.assertEqual(report["device"], self.device)

    @on_every_device
    def test_single_precision_has_a_tolerance_within_its_reach(self):
        (self.folder / "A.npy").write_bytes(single_npy(REAL))
        (self.folder / "B.npy").write_bytes(single_npy(product(REAL, REAL_X)))
        self.write("A.mtx", coordinate_text(HERMITIAN))
        self.write("B.mtx", array_text(product(HERMITIAN, REAL_X)))
        for line in ["A.npy B.npy", "A.mtx B.mtx --precision single"]:
            report = self.report(f"solve {line} -o X.mtx --method cg")
            self.assertEqual(report["precision"], "single")
            self.assert_solution_is(REAL_X, 1e-3)

    @on_every_device
    def test_a_zero_right_hand_side_gives_zero_whatever_the_guess(self):
        self.write("A.mtx", coordinate_text(REAL))
        self.write("B.mtx", array_text([[0]] * 3))
        self.write("guess.txt", "1\n2\n3\n")
        for method in METHODS:
            line = f"solve A.mtx B.mtx -o X.mtx --method {method} --guess guess.txt --plot p.svg"
            result = self.report(line)["result"]
            self.assertEqual((result["iterations"], result["relative_residual"]), (0, 0))
            self.assertEqual(parse_array(self.read("X.mtx")), [[0]] * 3)
            self.assertNotRegex(self.read("p.svg"), "nan|inf")

    @on_every_device
    def test_matrices_from_practice(self):
        for name, options in [
            ("1138_bus", "--method cg"),
            ("bcsstk14", "--method cg --precond ic0"),
            ("mhd1280b", "--method cg"),
            ("aug3dcqp", "--method minres"),
            ("sherman5", "--method bicgstab"),
            ("young1c", "--method gmres"),
            ("west0479", "--method gmres --precond ilu0-matched --restart 200"),
        ]:
            with self.subTest(name):
                self.setUp()
                self.link_real_matrix(name)
                self.assert_reaches(options, name="A.mtx.gz")


class Options(KrylovTest):
    @on_every_device
    def test_the_looser_of_the_given_tolerances_decides(self):
        self.generate("lap2d 20")
        b = [complex(math.sin(row), math.cos(3 * row)) for row in range(400)]
        for options, tolerance in [
            ("--rtol 1e-3", 1e-3),
            ("--rtol 1e-12 --atol 0", 1e-12),
            ("--atol 1e-10", 1e-10 / norm(b)),
            ("--rtol 0 --atol 1e-4", 1e-4 / norm(b)),
            ("--rtol 1e-12 --atol 1e-2", 1e-2 / norm(b)),
        ]:
            result = self.assert_reaches(f"--method cg --precond none {options}", tolerance, b=b)
            self.assertGreater(result["relative_residual"], tolerance / 10)

    @on_every_device
    def test_an_exact_guess_needs_no_iteration_in_either_layout(self):
        self.write("A.mtx", coordinate_text(HERMITIAN, "hermitian"))
        self.write("B.mtx", array_text(product(HERMITIAN, REAL_X)))
        self.write("guess.mtx", array_text(REAL_X))
        (self.folder / "guess.npy").write_bytes(single_npy(REAL_X))
        for guess in ["guess.mtx", "guess.npy"]:
            report = self.report(f"solve A.mtx B.mtx -o X.mtx --method cg --guess {guess}")
            self.assertEqual(report["result"]["iterations"], 0)
            self.assertEqual(parse_array(self.read("X.mtx")), REAL_X)

    @on_every_device
    def test_each_repeat_starts_from_the_guess(self):
        self.generate("lap2d 20")
        self.write("guess.txt", "0.5\n" * 400)
        line = "solve A.mtx --method cg --guess guess.txt"
        once = self.report(f"{line} -o first.csv")
        repeated = self.report(f"{line} -o second.csv --repeat 2 --trace t.json")
        self.assertEqual(once["result"], repeated["result"])
        self.assertEqual(self.read("first.csv"), self.read("second.csv"))
        for stage in ["setup", "solve"]:
            self.assertEqual(self.read("t.json").count(f'"name": "{stage}"'), 3)

    @on_every_device
    def test_gmres_needs_a_whole_cycle_for_a_cyclic_shift(self):
        shift = [[int(j == (i + 1) % 8) for j in range(8)] for i in range(8)]
        self.write("A.mtx", coordinate_text(shift))
        line = "--method gmres --precond none --restart"
        self.assertEqual(self.assert_reaches(f"{line} 8", b=[1] + [0] * 7)["iterations"], 8)
        self.assert_refused(f"solve A.mtx b.mtx {line} 7", "stagnates", status="not_converged")

    @on_every_device
    def test_the_options_of_multigrid_take_effect(self):
        self.generate("elasticity 10")
        self.write("modes.mtx", array_text(rigid_body_modes(10)))
        results = [
            self.assert_reaches(f"--method cg --precond amg {options}")
            for options in [
                "",
                "--block-size 3",
                "--block-size 3 --near-null-space modes.mtx --repeat 1",
                "--smoother l1-jacobi",
                "--smoother-degree 5",
            ]
        ]
        self.assertEqual(len({result["relative_residual"] for result in results}), len(results))
        self.assertLess(results[2]["iterations"], results[0]["iterations"])


class BadInput(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("x.csv", "precious")

    def assert_fails(self, matrix, options, *phrases, status="invalid_input"):
        self.write("A.mtx", coordinate_text(matrix))
        line = f"solve A.mtx -o x.csv --history h.csv --plot p.svg {options}"
        return self.assert_refused(line, *phrases, status=status)["result"]

    @on_every_device
    def test_too_few_iterations_give_the_residual_reached_and_no_file(self):
        self.generate("lap2d 20")
        for method in METHODS:
            line = f"solve A.mtx -o x.csv --history h.csv --method {method} --maxiter 3"
            report = self.assert_refused(line, "3 iterations", status="not_converged")
            self.assertIn(f"{report['result']['relative_residual']:.2e}", report["message"])
            self.assertGreater(report["result"]["relative_residual"], 1e-8)

    @on_every_device
    def test_a_tolerance_beyond_rounding_is_never_claimed(self):
        self.generate("lap2d 20")
        self.write("b.txt", "".join(f"{math.sin(row)}\n" for row in range(400)))
        self.assert_refused("solve A.mtx b.txt --method cg --rtol 1e-20", status="not_converged")

    @on_every_device
    def test_a_breakdown_names_its_cause_at_once(self):
        self.write("b.txt", "1\n-1\n")
        for matrix, options, cause in [
            ([[1, 2], [2, 1]], "--method cg --precond none", "matrix is indefinite"),
            ([[1, 2], [2, 1]], "--method minres --precond ilu0", "preconditioner is indefinite"),
        ]:
            result = self.assert_fails(matrix, f"b.txt {options}", cause, status="breakdown")
            self.assertLessEqual(result["iterations"], 1)

    @on_every_device
    def test_a_solution_that_overflows_is_a_breakdown(self):
        self.write("b.txt", "1e300\n1e300\n")
        matrix = [[1e-300, 0], [0, 2e-300]]
        self.assert_fails(matrix, "b.txt --method cg", "NaN", status="breakdown")

    @on_every_device
    def test_an_unsymmetric_matrix_is_sent_to_gmres(self):
        for method in ["cg", "minres"]:
            self.assert_fails([[2, 1], [0, 2]], f"--method {method}", "GMRES")

    @on_every_device
    def test_a_missing_diagonal_entry_is_named_by_its_row(self):
        for preconditioner in ["jacobi", "ic0", "ilu0", "fsai", "amg"]:
            options = f"--method gmres --precond {preconditioner}"
            self.assert_fails(
                [[2, 1, 0], [1, 0, 1], [0, 1, 2]], options, "row 2", status="breakdown"
            )

    @on_every_device
    def test_a_file_that_does_not_fit_the_system_is_refused(self):
        for option, text, phrase in [
            ("--guess", "1\n2\n", "has 2 rows"),
            ("--guess", "1 2 3\n", "as a column"),
            ("--guess", "1 1\n2 2\n3 3\n", "1, not 2"),
            ("--guess", array_text([[1j]] * 3), "complex"),
            ("--guess", "1\nnan\n3\n", ""),
            ("--near-null-space", "1\n2\n", "has 2 rows"),
            ("--near-null-space", "1 2 3 4 5 6 7 8 9\n" * 3, "8"),
            ("", "1\nnan\n3\n", ""),
        ]:
            with self.subTest(option=option, text=text):
                self.write("file", text)
                self.assert_fails(REAL, f"--method cg {option} file", phrase)
        self.assert_fails(REAL, "--method cg --guess absent", "absent", status="io_error")
        self.assert_fails(REAL, "--method cg --block-size 2", "block size")
