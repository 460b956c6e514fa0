"""The subcommand qr, against Gram-Schmidt and answers known in advance."""

import itertools
import json
import math
import random

from formats import array_text, coordinate_text, parse_array, product, single_npy, transposed
from harness import CommandTest, on_every_device, stage_names
from reference import gram_schmidt

TOLERANCES = {"double": 1e-11, "single": 2e-4}
TALL, WIDE, SQUARE = (23, 5), (5, 23), (6, 6)
KINDS = [float, complex]
SMALL_A, SMALL_R = [[3, 2], [4, 11], [0, 12]], [[5, 10], [0, 13]]


def random_matrix(shape, kind=float, seed=1):
    """Its leading square is well conditioned, so that the factors are too."""
    draw = random.Random(seed).uniform
    rows = [
        [draw(-1, 1) + (1j * draw(-1, 1) if kind is complex else 0) for _ in range(shape[1])]
        for _ in range(shape[0])
    ]
    for position in range(min(shape)):
        rows[position][position] -= 4
    return rows


def adjoint(rows):
    return [[value.conjugate() for value in column] for column in transposed(rows)]


def factors(a, lq=False):
    """Q and R, or Q and L."""
    if lq:
        return [transposed(factor) for factor in factors(transposed(a))]
    q = transposed(gram_schmidt(transposed(a)[: len(a)]))
    return q, product(adjoint(q), a)


class QrTest(CommandTest):
    def put(self, **matrices):
        for name, rows in matrices.items():
            self.write(f"{name}.mtx", array_text(rows))

    def assert_holds(self, name, expected, precision="double"):
        found = parse_array(self.read(f"{name}.mtx"))
        for row, expected_row in zip(found, expected, strict=True):
            for value, expected_value in zip(row, expected_row, strict=True):
                self.assertLess(abs(value - expected_value), TOLERANCES[precision], name)


class Factors(QrTest):
    @on_every_device
    def test_every_input_format_gives_the_r_worked_by_hand(self):
        self.put(A=SMALL_A)
        self.write("sparse.mtx", coordinate_text(SMALL_A))
        self.write("A.txt", "3 2\n4 11\n0 12\n")
        (self.folder / "A.npy").write_bytes(single_npy(SMALL_A))
        for name in ["A.mtx", "sparse.mtx", "A.txt", "A.npy"]:
            report = self.report(f"qr {name} -o R.mtx")
            self.assertEqual(report["precision"], "single" if name == "A.npy" else "double")
            self.assertEqual(stage_names(report), ["read", "factor", "write"])
            self.assertAlmostEqual(report["result"]["flops"], 2 * 2**2 * (3 - 2 / 3))
            self.assert_holds("R", SMALL_R, report["precision"])

    @on_every_device
    def test_each_method_gives_the_same_r_in_every_type(self):
        routes = {"householder": SQUARE, "wide": WIDE, "cholesky-qr2": TALL, "tsqr": TALL}
        for method, kind, precision in itertools.product(routes, KINDS, TOLERANCES):
            a = random_matrix(routes[method], kind)
            self.put(A=a)
            report = self.report(f"qr A.mtx -o R.mtx --method {method} --precision {precision}")
            self.assertEqual(report["result"]["method"], method)
            self.assert_holds("R", factors(a)[1], precision)

    @on_every_device
    def test_both_factors_and_a_product_with_q(self):
        for shape, lq, kind in itertools.product([TALL, WIDE], ["", "--lq"], KINDS):
            a = random_matrix(shape, kind)
            q, r = factors(a, lq)
            b = random_matrix((len(q), 2), complex, seed=2)
            self.put(A=a, B=b)
            self.text(f"qr A.mtx -o R.mtx --q Q.mtx --apply B.mtx --y Y.mtx {lq}")
            self.assert_holds("R", r)
            self.assert_holds("Q", q)
            self.assert_holds("Y", product(adjoint(q), b))

    @on_every_device
    def test_a_fallback_is_explained(self):
        self.put(A=[[3, 6], [4, 8], [0, 0]])
        result = self.report("qr A.mtx -o R.mtx --method cholesky-qr2")["result"]
        self.assertEqual(result["method"], "tsqr")
        self.assertTrue(result["fallback_reason"])
        self.assert_holds("R", [[5, 10], [0, 0]])

    @on_every_device
    def test_zero_one_row_and_one_column(self):
        cases = [([[0, 0]] * 3, [[0, 0]] * 2), ([[-2, 3]], [[2, -3]]), ([[3], [-4]], [[5]])]
        for a, r in cases:
            self.put(A=a)
            self.text("qr A.mtx -o R.mtx")
            self.assert_holds("R", r)
        self.text("qr A.mtx --q Q.npy")
        self.assertIn(b"(2, 1)", (self.folder / "Q.npy").read_bytes())

    @on_every_device
    def test_repeats_start_afresh_and_are_all_traced(self):
        a = random_matrix(SQUARE)
        self.put(A=a)
        uses = "--q Q.mtx --solve A.mtx --x X.mtx --apply A.mtx --y Y.mtx"
        report = self.report(f"qr A.mtx -o R.mtx {uses} --repeat 2 --trace t.json")
        self.assertEqual(stage_names(report), ["read", "factor", "solve", "apply", "q", "write"])
        events = [event["name"] for event in json.loads(self.read("t.json"))["traceEvents"]]
        for stage in ["factor", "solve", "apply", "q"]:
            self.assertEqual(events.count(stage), 3, stage)
        self.assert_holds("R", factors(a)[1])


class Solving(QrTest):
    @on_every_device
    def test_a_line_through_three_points(self):
        (self.folder / "A.npy").write_bytes(single_npy([[1, 0], [1, 1], [1, 2]]))
        self.put(B=[[6], [0], [0]])
        self.assertEqual(self.report("qr A.npy --solve B.mtx --x X.mtx")["precision"], "double")
        self.assert_holds("X", [[5], [-3]])

    @on_every_device
    def test_a_wide_system_gets_the_solution_in_its_row_space(self):
        for a_kind, x_kind in itertools.product(KINDS, KINDS):
            a = random_matrix(WIDE, a_kind)
            x = product(adjoint(a), random_matrix((len(a), 2), x_kind, seed=2))
            self.put(A=a, B=product(a, x))
            self.text("qr A.mtx --solve B.mtx --x X.mtx")
            self.assert_holds("X", x)

    @on_every_device
    def test_dependent_columns_are_singular(self):
        self.put(A=[[1, 2], [2, 4], [3, 6]], B=[[1], [0], [0]])
        line = "qr A.mtx -o R.mtx --solve B.mtx --x X.mtx"
        self.assert_refused(line, "dependent", status="singular")


class Appending(QrTest):
    @on_every_device
    def test_rows_in_three_parts_give_the_r_of_the_whole(self):
        a = random_matrix((3, 5), complex) + random_matrix(TALL, seed=2)
        for flag, oriented in [("", list), ("--lq", transposed)]:
            self.put(A1=oriented(a[:3]), A2=oriented(a[3:4]), A3=oriented(a[4:]))
            self.text(f"qr A1.mtx -o R.mtx {flag}")
            self.text(f"qr A2.mtx --append R.mtx -o R.mtx {flag}")
            self.text(f"qr A3.mtx --append R.mtx -o R.mtx --repeat 2 {flag}")
            self.assert_holds("R", oriented(factors(a)[1]))


class Refusals(QrTest):
    @on_every_device
    def test_a_value_that_is_not_finite_is_located(self):
        for value in [math.nan, math.inf]:
            a = [[1, 2, 3], [4, 5, value]]
            (self.folder / "A.npy").write_bytes(single_npy(a))
            self.write("A.mtx", coordinate_text(a))
            self.assert_refused("qr A.npy -o R.mtx", "A.npy", "row 2, column 3 (counting from 1)")
            self.assert_refused("qr A.mtx -o R.mtx", "A.mtx", "line 8")

    @on_every_device
    def test_an_overflow_leaves_the_old_output(self):
        self.put(A=[[1e308]] * 4, R=[[7]])
        self.assert_refused("qr A.mtx -o R.mtx", "overflows", status="inaccurate")

    def test_each_mistake_is_named(self):
        self.put(A=SMALL_A, W=transposed(SMALL_A), R=SMALL_R, L=transposed(SMALL_R))
        mistakes = {
            "A.mtx --solve A.mtx": "--x X",
            "A.mtx --y Y.mtx": "--apply B",
            "A.mtx --q Q.mtx --append R.mtx": "--append makes no Q",
            "A.mtx --q Q.mtx --method tsqr": "tsqr makes no Q",
            "A.mtx --method wide": "as many columns as rows",
            "A.mtx -o Q.mtx --q Q.mtx": "two outputs",
            "A.mtx --solve R.mtx --x X.mtx": "R.mtx is 2 x 2, but needs 3 rows",
            "A.mtx --lq --apply A.mtx --y Y.mtx": "needs 2 rows",
            "A.mtx --lq --solve A.mtx --x X.mtx": "drop --lq",
            "W.mtx -o out.mtx --solve R.mtx --x X.mtx": "add --lq",
            "W.mtx --append R.mtx": "needs 3 columns",
            "A.mtx --append A.mtx": "no more rows",
            "A.mtx --append L.mtx": "not upper triangular",
        }
        for line, phrase in mistakes.items():
            with self.subTest(line):
                self.assert_refused(f"qr {line}", phrase)
