"""The choice of method, pivoting and factor precision, and what the report says of it."""

import random

from formats import coordinate_text
from harness import CommandTest, on_every_device, stage_names

QUIET = "factor precision|structural rank|delayed pivots|gmres iterations"


class Methods(CommandTest):
    def solved(self, line):
        report = self.report(f"solve {line}")
        self.assertEqual(report["warnings"], [])
        self.assertLessEqual(report["result"]["backward_error"], 1e-14)
        return report["result"]

    @on_every_device
    def test_the_model_problems_need_no_option(self):
        for problem, method, inertia in [
            ("kkt 12", "ldl", {"positive": 288, "negative": 144, "zero": 0}),
            ("convection 6", "lu", None),
            ("helmholtz 20", "ldl", None),
        ]:
            self.generate(problem)
            result = self.solved("A.mtx")
            found = (result["method"], result["pivoting"], result["inertia"])
            self.assertEqual(found, (method, "static", inertia), problem)

    @on_every_device
    def test_a_badly_scaled_chain_gets_no_false_alarm(self):
        order = 2000
        draw = random.Random(1)
        rows, columns = ([10 ** draw.uniform(-150, 150) for _ in range(order)] for _ in range(2))
        entries = [
            f"{i + 1} {j + 1} {rows[i] * value * columns[j]!r}"
            for i in range(order)
            for j, value in [(i - 1, -1.6), (i, 2), (i + 1, -0.4)]
            if 0 <= j < order
        ]
        header = f"%%MatrixMarket matrix coordinate real general\n{order} {order} {len(entries)}\n"
        self.write("A.mtx", header + "\n".join(entries))
        self.assertLess(self.solved("A.mtx")["condition_estimate"], 1e6)

    @on_every_device
    def test_every_method_finds_the_same_determinant(self):
        self.generate("lap2d 9")
        cholesky = self.solved("A.mtx")
        self.assertIsNone(cholesky["pivoting"])
        for method, weight in [("ldl", 1), ("lu", 2)]:
            for pivoting in ["static", "delayed"]:
                result = self.solved(f"A.mtx --method {method} --pivoting {pivoting}")
                self.assertEqual((result["method"], result["pivoting"]), (method, pivoting))
                self.assertEqual(result["flops"], weight * cholesky["flops"])
                self.assertAlmostEqual(result["log_determinant"], cholesky["log_determinant"])
                self.assertEqual(result["determinant_sign"], {"real": 1, "imaginary": 0})

    @on_every_device
    def test_matching_and_verifying_are_stages(self):
        self.generate("kkt 5")
        self.assertLessEqual({"match", "verify"}, set(stage_names(self.report("solve A.mtx"))))

    @on_every_device
    def test_an_indefinite_matrix_from_practice_has_its_inertia_without_the_condition(self):
        self.link_real_matrix("hangGlider_2")
        self.assertEqual(self.solved("A.mtx.gz --no-condition")["inertia"]["negative"], 733)

    @on_every_device
    def test_the_factors_are_in_single_precision_only_if_asked_and_if_that_works(self):
        self.generate("convection 6")
        self.assertEqual(self.solved("A.mtx")["factor_precision"], "double")
        line = "A.mtx --factor-precision single"
        self.assertEqual(self.solved(line)["factor_precision"], "single")
        self.write("A.mtx", coordinate_text([[1, 1], [1, 1 + 2**-30]]))
        self.assertEqual(self.report(f"solve {line}")["result"]["factor_precision"], "double")
        self.assertRegex(self.text(f"solve {line}")[0], r"(?m)^factor precision +double$")

    def test_the_table_shows_a_figure_only_where_it_says_something(self):
        self.generate("lap2d 4")
        self.assertNotRegex(self.text("solve A.mtx")[0], f"{QUIET}|pivoting|matchings|sign")
        self.assertIn("delayed pivots", self.text("solve A.mtx --method lu --pivoting delayed")[0])
        for corner, sign in [(2, "-1"), (-2, r"\+1"), (3 + 4j, r"-0\.6 - 0\.8i")]:
            self.write("A.mtx", coordinate_text([[0, corner], [1, 0]]))
            table, _ = self.text("solve A.mtx")
            self.assertRegex(table, rf"(?m)^determinant sign +{sign}$")
            self.assertRegex(table, r"(?m)^pivoting +static$")
            self.assertNotRegex(table, QUIET)
