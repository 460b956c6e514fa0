"""What an iterative solve shows of its course: the history, the picture and the table."""

import math
import os
from xml.etree import ElementTree

from formats import parse_array
from harness import CommandTest, on_every_device
from reference import cg_history, multiply, read_sparse


class Convergence(CommandTest):
    def picture(self):
        return ElementTree.fromstring(self.read("p.svg"))

    def curve(self):
        points = self.picture().find("{*}polyline").get("points").split()
        return [tuple(map(float, point.split(","))) for point in points]

    def mark(self, name):
        return self.picture().find(f"*[@id='{name}']")

    @on_every_device
    def test_the_history_is_that_of_textbook_cg_in_any_format(self):
        self.generate("lap2d 16")
        matrix = read_sparse(self.folder / "A.mtx")
        line = "solve A.mtx --method cg --precond none --rtol 1e-6 --history"
        iterations = self.report(f"{line} h.mtx")["result"]["iterations"]
        history = [value for (value,) in parse_array(self.read("h.mtx"))]
        expected = cg_history(matrix, multiply(matrix, [1] * 256), iterations)
        for value, expected_value in zip(history, expected, strict=True):
            self.assertAlmostEqual(value / expected_value, 1, delta=1e-4)
        self.text(f"{line} h.csv")
        self.assertEqual([float(word) for word in self.read("h.csv").split()], history)

    @on_every_device
    def test_the_picture_has_the_history_and_the_tolerance_on_one_log_axis(self):
        self.generate("lap2d 16")
        self.write("b.txt", "1\n" * 256)
        for option, tolerance in [("", 1e-8), ("--atol 1.6e-3", 1e-4)]:
            self.text(f"solve A.mtx b.txt --method cg --history h.txt --plot p.svg {option}")
            powers = [math.log10(float(word)) for word in self.read("h.txt").split()]
            heights = [y for _, y in self.curve()]
            scale = (float(self.mark("tolerance").get("y1")) - heights[0]) / math.log10(tolerance)
            for power, height in zip(powers, heights, strict=True):
                self.assertAlmostEqual(height, heights[0] + scale * power, delta=0.5)

    @on_every_device
    def test_a_change_of_preconditioner_is_marked_and_explained(self):
        self.generate("tridiagonal 20000")
        line = "solve A.mtx --method cg --maxiter 400 --plot p.svg"
        result = self.report(line)["result"]
        self.assertGreater(result["trial_iterations"], 0)
        x, _ = self.curve()[result["trial_iterations"]]
        self.assertEqual(float(self.mark("takeover").get("x1")), x)
        self.assertIn(f"{result['preconditioner']} takes over", self.read("p.svg"))
        table, _ = self.text(line)
        self.assertIn(result["preconditioner_reason"], " ".join(table.split()))
        self.assertLessEqual(max(map(len, table.splitlines())), 80)

    @on_every_device
    def test_a_solve_that_does_not_converge_writes_its_picture_alone(self):
        self.generate("tridiagonal 8000")
        self.write("x.csv", "precious")
        self.write("p.svg", "stale")
        outputs = "-o x.csv --history h.csv --trace t.json --plot p.svg"
        line = f"solve A.mtx --method cg --precond none --maxiter 3000 {outputs}"
        table, _ = self.text(line, "not_converged")
        self.assertRegex(table, r"iterations +3,000\nrelative residual ")
        self.assertIn("did not converge in 3,000 iterations", self.read("p.svg"))
        self.assertIsNone(self.mark("takeover"))
        self.assertLess(len(self.curve()), 1500)
        self.assertEqual(self.read("x.csv"), "precious")
        self.assertEqual(sorted(os.listdir(self.folder)), ["A.mtx", "p.svg", "x.csv"])
