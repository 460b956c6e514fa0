"""linrail-mpi, which lies beside LINRAIL_PROGRAM, under the launcher LINRAIL_MPIEXEC.

LINRAIL_ALL_MATRICES=1 runs every real matrix on 1 to 4 ranks, in place of a sample.
"""

import csv
import json
import math
import os
import random
import signal
import subprocess
import time

from formats import array_text, coordinate_text, parse_array
from harness import EXIT_CODES, PATIENCE, PROGRAM, CommandTest, data_path, give_up, on_every_device
from reference import read_sparse

MPI_PROGRAM = PROGRAM.with_name("linrail-mpi")
MPIEXEC = os.environ.get("LINRAIL_MPIEXEC", "mpiexec")
OPEN_MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_pml": "ob1",
}
SAMPLE = {"nos3": [1], "bcsstk14": [4], "hangGlider_2": [3], "west0479": [2], "young1c": [3]}

# Each rank leaves its process number and exit code in files. The launcher sees a success, since it
# would otherwise stop the other ranks after the first to fail.
WRAPPER = '"$@" & echo $! > "$RECORDS/$$.pid"; wait $!; echo $? > "$RECORDS/$$.code"'


def exact_sum(terms):
    terms = list(terms)
    return complex(math.fsum(z.real for z in terms), math.fsum(z.imag for z in terms))


def backward_error(matrix, x, b):
    """In the infinity norm; NaN if x has one."""
    residuals = [
        abs(exact_sum([side, *(-value * x[column] for column, value in row.items())]))
        for row, side in zip(matrix, b, strict=True)
    ]
    size = max(sum(map(abs, row.values())) for row in matrix)
    worst = math.nan if math.isnan(sum(residuals)) else max(residuals)
    return worst / (size * max(map(abs, x)) + max(map(abs, b)))


def real_cases():
    if os.environ.get("LINRAIL_ALL_MATRICES") != "1":
        return SAMPLE
    with open(data_path("matrices/MANIFEST.tsv")) as manifest:
        rows = list(csv.DictReader(manifest, delimiter="\t"))
    return {row["name"]: [1, 2, 3, 4] for row in rows if row["kind"] != "singular"}


class Ranks(CommandTest):
    def setUp(self):
        if not MPI_PROGRAM.exists():
            give_up(f"{MPI_PROGRAM} is absent; build Linrail with MPI")
        super().setUp()
        self.records = self.folder / "records"
        self.records.mkdir()

    def launch(self, ranks, line):
        for record in self.records.iterdir():
            record.unlink()
        device = ["--device", self.device] if self.device else []
        wrapped = ["sh", "-c", WRAPPER, "sh", MPI_PROGRAM, *line.split(), *device]
        process = subprocess.Popen(
            [MPIEXEC, "-n", str(ranks), *wrapped],
            cwd=self.folder,
            env=OPEN_MPI_SETTINGS | dict(os.environ) | {"RECORDS": str(self.records)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.addCleanup(process.terminate)
        return process

    def conclude(self, process, ranks, status):
        output, errors = self.finish(process, "ok")
        codes = [int(record.read_text()) for record in self.records.glob("*.code")]
        self.assertEqual(codes, ranks * [EXIT_CODES[status]], f"{output}\n{errors}")
        return output, errors

    def run_on(self, ranks, line, status="ok"):
        return self.conclude(self.launch(ranks, line), ranks, status)

    def report_on(self, ranks, line, status="ok"):
        output, errors = self.run_on(ranks, f"{line} --json", status)
        report = json.loads(output)
        self.assertEqual(report["status"], status, report["message"])
        for remark in filter(None, [report["message"], *report["warnings"]]):
            self.assertEqual(errors.count(remark), 1)
        return report

    def solution(self):
        return [row[0] for row in parse_array(self.read("x.mtx"))]

    @on_every_device
    def test_real_matrices_solve_with_the_same_bits_on_repeats(self):
        for name, rank_counts in real_cases().items():
            path = data_path(f"matrices/{name}.mtx.gz")
            matrix = read_sparse(path)
            draw = random.Random(1)
            b = [draw.uniform(-1, 1) for _ in matrix]
            self.write("b.mtx", array_text([[value] for value in b]))
            for ranks in rank_counts:
                with self.subTest(name, ranks=ranks):
                    report = self.report_on(ranks, f"solve {path} b.mtx -o x.mtx")
                    self.assertEqual(len(report["result"]["ranks"]), ranks)
                    self.assertLessEqual(backward_error(matrix, self.solution(), b), 1e-14)
                    self.run_on(ranks, f"solve {path} b.mtx -o again.mtx --threads 2")
                    self.assertTrue(self.read("again.mtx") == self.read("x.mtx"))

    @on_every_device
    def test_the_report_lists_the_ranks(self):
        self.generate("lap3d 14")
        report = self.report_on(3, "solve A.mtx --repeat 2")
        ranks = report["result"]["ranks"]
        self.assertEqual(list(ranks), ["0", "1", "2"])
        for rank in ranks.values():
            self.assertEqual(rank["device"].split(":")[0], self.device.split(":")[0])
            self.assertGreater(min(rank["flops"], rank["bytes_sent"], rank["peak_host_bytes"]), 0)
        flops = sum(rank["flops"] for rank in ranks.values())
        self.assertAlmostEqual(flops / report["result"]["executed_flops"], 1, delta=0.05)
        table, _ = self.run_on(2, "solve A.mtx")
        self.assertRegex(table, r"\nrank +device +flops +host peak +GPU peak +sent\n0 .*\n1 .*\n\n")

    def test_options_reach_the_solver(self):
        self.write("A.mtx", coordinate_text([[2, 1, 0], [0, 4, 0], [0, 0, 8]]))
        self.write("b.mtx", array_text([[2], [9], [24]]))
        self.write("order.txt", "3\n1\n2\n")
        options = "--transpose --permutation order.txt --pivoting delayed"
        report = self.report_on(2, f"solve A.mtx b.mtx -o x.mtx {options}")
        self.assertEqual(self.solution(), [1, 2, 3])
        self.assertEqual(report["result"]["ordering"], "given")
        self.assertIn("on rank 0 alone", report["warnings"][0])
        report = self.report_on(2, "solve A.mtx --method gmres")
        self.assertIn("iterative methods are not distributed", report["warnings"][0])

    def test_help_is_printed_once(self):
        output, _ = self.run_on(3, "solve --help")
        self.assertEqual(output.count("Usage: linrail-mpi solve"), 1)

    def test_all_ranks_exit_with_the_code_of_a_failure(self):
        self.generate("kkt 6")
        for line, status, words in [
            ("pca A.mtx", "invalid_input", "is not a command of linrail-mpi"),
            ("solve A.mtx --frobnicate", "invalid_input", "see 'linrail-mpi solve --help'"),
            ("solve absent.mtx", "io_error", "absent.mtx"),
            ("solve A.mtx --method cholesky -o x.mtx", "not_positive_definite", "row"),
            ("solve A.mtx --memory-limit 1K -o x.mtx", "out_of_memory", "memory"),
        ]:
            self.assertIn(words, self.report_on(3, line, status)["message"])
        self.assertFalse((self.folder / "x.mtx").exists())

    def process_numbers(self, ranks):
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            texts = [record.read_text() for record in self.records.glob("*.pid")]
            if len(texts) == ranks and all(texts):
                return [int(text) for text in texts]
            time.sleep(0.01)
        self.fail("the ranks did not start")

    def test_a_signal_to_any_rank_cancels_all(self):
        self.generate("lap3d 8")
        os.mkfifo(self.folder / "pipe.mtx")
        for chosen in range(2):
            process = self.launch(2, "solve pipe.mtx --repeat 100000 -o x.mtx --json")
            self.write("pipe.mtx", self.read("A.mtx"))  # so all ranks have started
            os.kill(self.process_numbers(2)[chosen], signal.SIGINT)
            output, _ = self.conclude(process, 2, "cancelled")
            self.assertEqual(json.loads(output)["status"], "cancelled")
        self.assertFalse((self.folder / "x.mtx").exists())

    def test_a_read_that_cannot_stop_is_abandoned_by_all(self):
        os.mkfifo(self.folder / "pipe.mtx")
        process = self.launch(3, "solve pipe.mtx")
        with open(self.folder / "pipe.mtx", "w"):  # rank 0 now waits for data
            for number in self.process_numbers(3):
                os.kill(number, signal.SIGTERM)
            self.conclude(process, 3, "cancelled")
