"""The subcommand trisolve."""

from formats import array_text, coordinate_text, parse_array
from harness import CommandTest, on_every_device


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
