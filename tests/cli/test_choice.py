"""The command tells `auto` how many right-hand sides or queries it has."""

import re

from harness import CommandTest


class Choice(CommandTest):
    def write_table(self, name, rows, columns):
        cells = ([str(1 + (7 * i + j) % 101) for j in range(columns)] for i in range(rows))
        self.write(name, "".join(",".join(row) + "\n" for row in cells))

    def predicted_ms(self, line):
        reason = self.report(f"{line} --device auto --threads 1")["device_reason"]
        return float(re.fullmatch(r"about (\S+) ms on the CPU is too little .*", reason)[1])

    def test_each_solver_counts_the_columns(self):
        self.generate("lap2d 10")
        self.write_table("one.csv", 100, 1)
        self.write_table("many.csv", 100, 200)
        for job in ["solve {}", "solve {} --method cg", "trisolve {} --triangle lower"]:
            with self.subTest(job):
                one = self.predicted_ms(job.format("A.mtx one.csv"))
                self.assertGreater(self.predicted_ms(job.format("A.mtx many.csv")), 2 * one)

    def test_knn_counts_the_queries(self):
        self.write_table("X.csv", 1000, 3)
        self.write_table("one.csv", 1, 3)
        self.write_table("many.csv", 3000, 3)
        own = self.predicted_ms("knn X.csv")
        self.assertLess(self.predicted_ms("knn X.csv --query one.csv"), own / 2)
        self.assertGreater(self.predicted_ms("knn X.csv --query many.csv"), 2 * own)
