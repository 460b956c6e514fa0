"""The subcommand trisolve."""

import itertools

from formats import array_text, coordinate_text, parse_array, product, transposed
from harness import CommandTest, on_every_device
from reference import multiply, read_sparse, relative_residual
from test_solve import COMPLEX_X, REAL_X

REAL_LOWER = [[2, 0, 0], [1, 4, 0], [-3, 2, 8]]
COMPLEX_UPPER = [[2j, 1 - 1j, 3], [0, 4, 2j], [0, 0, 1 + 1j]]


class Trisolve(CommandTest):
    @on_every_device
    def test_it_substitutes_both_ways(self):
        self.write("L.mtx", coordinate_text([[2, 0, 0], [1, 4, 0], [0, 2, 8]]))
        for flag, b in [("", [[2], [9], [28]]), ("--transpose", [[4], [14], [24]])]:
            self.write("b.mtx", array_text(b))
            result = self.report(f"trisolve L.mtx b.mtx -o x.mtx {flag}")["result"]
            self.assertEqual(result, {"triangle": "lower", "levels": 3})
            self.assertEqual(parse_array(self.read("x.mtx")), [[1], [2], [3]])

    @on_every_device
    def test_a_full_matrix_needs_its_triangle_named(self):
        self.write("A.mtx", coordinate_text([[0, 3], [5, 0]]))
        self.write("b.mtx", array_text([[7], [2]]))
        self.assert_refused("trisolve A.mtx b.mtx", "not triangular")
        self.assert_refused("trisolve A.mtx b.mtx --triangle upper", "row 1", status="singular")
        self.report("trisolve A.mtx b.mtx --triangle upper --unit-diagonal -o x.mtx")
        self.assertEqual(parse_array(self.read("x.mtx")), [[1], [2]])

    @on_every_device
    def test_an_overflow_is_no_success(self):
        self.write("L.mtx", coordinate_text([[1e-300, 0], [0, 1]]))
        self.write("b.mtx", array_text([[1, 1e300], [1, 1]]))
        self.assert_refused("trisolve L.mtx b.mtx", "overflows", status="inaccurate")

    @on_every_device
    def test_every_operation_mixes_real_and_complex_in_both_precisions(self):
        for matrix, x in itertools.product([REAL_LOWER, COMPLEX_UPPER], [REAL_X, COMPLEX_X]):
            adjoint = [[value.conjugate() for value in row] for row in transposed(matrix)]
            self.write("T.mtx", coordinate_text(matrix))
            for options, operator, tolerance in [
                ("--repeat 2", matrix, 1e-13),
                ("--transpose", transposed(matrix), 1e-13),
                ("--conjugate-transpose", adjoint, 1e-13),
                ("--conjugate-transpose --precision single", adjoint, 1e-5),
            ]:
                self.write("B.mtx", array_text(product(operator, x)))
                self.text(f"trisolve T.mtx B.mtx -o X.mtx {options}")
                found = sum(parse_array(self.read("X.mtx")), [])
                for value, expected in zip(found, sum(x, []), strict=True):
                    self.assertLess(abs(value - expected), tolerance, options)

    @on_every_device
    def test_a_zero_right_hand_side_gives_zero(self):
        self.write("L.mtx", coordinate_text(REAL_LOWER))
        self.write("b.txt", "0\n0\n0\n")
        self.text("trisolve L.mtx b.txt -o x.mtx")
        self.assertEqual(parse_array(self.read("x.mtx")), [[0]] * 3)

    @on_every_device
    def test_a_stored_zero_on_the_diagonal_is_named_as_the_file_counts(self):
        self.write("b.txt", "1\n1\n")
        for base in [0, 1]:
            self.write("L.mtx", coordinate_text([[1, 0], [1, 7]], base=base).replace(" 7", " 0"))
            line = f"trisolve L.mtx b.txt --index-base {base}"
            self.assert_refused(line, f"row {base + 1}", status="singular")

    @on_every_device
    def test_either_triangle_of_a_symmetric_file_from_practice(self):
        self.link_real_matrix("1138_bus")
        whole = read_sparse(self.folder / "A.mtx.gz")
        for name, sign in [("lower", 1), ("upper", -1)]:
            triangle = [
                {j: value for j, value in row.items() if sign * (i - j) >= 0}
                for i, row in enumerate(whole)
            ]
            b = multiply(triangle, range(len(whole)))
            self.write("b.mtx", array_text(transposed([b])))
            self.text(f"trisolve A.mtx.gz b.mtx -o x.mtx --triangle {name}")
            (x,) = transposed(parse_array(self.read("x.mtx")))
            self.assertLess(relative_residual(triangle, x, b), 1e-14)
        self.assert_refused("trisolve A.mtx.gz b.mtx", "not triangular")
