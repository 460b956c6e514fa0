"""Help, the version, info, and arguments that make no sense."""

import re

from harness import ROOT, CommandTest, devices

COMMANDS = ["info", "generate", "analyze", "solve", "trisolve", "qr", "pca", "knn", "cells"]


class Help(CommandTest):
    def test_the_overview_lists_every_command(self):
        for line in ["--help", "-h", "help", ""]:
            output, _ = self.text(line)
            self.assertEqual(re.findall(r"(?m)^  ([a-z]+)  ", output), COMMANDS)

    def test_each_command_has_help_that_fits_a_terminal(self):
        for command in COMMANDS:
            output, _ = self.text(f"{command} --help")
            self.assertTrue(output.startswith(f"Usage: linrail {command} "))
            self.assertLessEqual(max(map(len, output.splitlines())), 80)
            self.assertEqual(self.text(f"help {command}")[0], output)

    def test_every_option_is_documented(self):
        manual = (ROOT / "docs/command.md").read_text()
        for command in COMMANDS:
            for option in re.findall(r"--[a-z-]+", self.text(f"{command} --help")[0]):
                self.assertIn(option, manual)

    def test_info_and_generate_list_only_what_is_of_use_there(self):
        for command, useful in {
            "info": "--device --threads --json",
            "generate": "--output --precision --threads --memory-limit --json",
        }.items():
            rows = re.findall(r"(?m)^  (?:-\w, )?(--[a-z-]+)", self.text(f"{command} --help")[0])
            self.assertEqual(rows, [*useful.split(), "--help"])

    def test_the_version_is_the_one_that_info_reports(self):
        version = self.report("info --device cpu")["result"]["version"]
        self.assertEqual(self.text("--version")[0], f"linrail {version}\n")


class Info(CommandTest):
    def test_each_device_has_memory_and_peak_rates(self):
        found = self.report("info")["result"]["devices"]
        table, _ = self.text("info")
        self.assertIn("cpu", found)
        for name in devices():
            self.assertGreater(found[name]["total_bytes"], 0)
            self.assertGreater(found[name]["peak_double_flops_per_second"], 0)
            self.assertIn(found[name]["description"], table)

    def test_a_missing_gpu_is_explained_and_is_an_error_only_on_request(self):
        self.assertEqual(self.report("info")["result"]["why_no_gpu"] is None, len(devices()) > 1)
        self.assert_refused("info --device cuda:999", "CUDA", status="device_unavailable")

    def test_a_value_follows_a_space_or_an_equals_sign(self):
        for line in ["--threads 3", "--threads=3"]:
            found = self.report(f"info --device=cpu {line}")["result"]["devices"]
            self.assertEqual(found["cpu"]["threads"], 3)


class Mistakes(CommandTest):
    def test_each_mistake_is_named(self):
        mistakes = {
            "sovle A": "did you mean 'solve'?",
            "frobnicate": "see 'linrail --help'",
            "--threads 2 info": "before its options",
            "solve": "A is missing",
            "solve A B C": "'C' is one argument too many",
            "solve A --devcie cpu": "did you mean '--device'?",
            "solve A -transpose": "did you mean '--transpose'?",
            "solve A --perm P": "did you mean '--permutation'?",
            "solve A --zzz": "see 'linrail solve --help'",
            "analyze A --no-refine": "analyze has no option '--no-refine'",
            "solve A -o": "--output needs a value",
            "solve A --trace=": "--trace needs a value",
            "solve A --transpose=yes": "takes no value",
            "solve A --method qr": "auto|cholesky|ldl|lu",
            "analyze A --method gmres": "auto|cholesky|ldl|lu, not",
            "solve A --precond auto": "--precond applies only with --method cg,",
            "solve A --method lu --rtol 1e-3": "--rtol applies only with --method cg,",
            "solve A --method cholesky --pivoting delayed": "--pivoting applies only with",
            "qr A --append R --method householder": "--append applies only with",
            "solve A -o -": "an output cannot be -",
            "solve A --block-size 3": "--block-size applies only with --method cg,",
            "solve A --restart 5": "--restart applies only with --method gmres",
            "solve A --restart 5 --method cg": "--restart applies only with --method gmres",
            "solve A --method cg --ordering auto": "--ordering applies only with --method auto,",
            "solve A --method cg --no-check": "--no-check applies only",
            "solve A --method cg --precond ic0 --smoother chebyshev": "with --precond amg",
            "solve A --method cg --rtol 0": "needs a positive --atol",
            "solve A --method cg --rtol 0 --atol 0": "needs a positive --atol",
            "solve A --method cg -o same --history same": "two outputs",
            "trisolve T": "B is missing",
            "trisolve T B --transpose --conjugate-transpose": "not both",
            "solve A --ordering amd --permutation P": "not both",
            "solve A --no-check --max-backward-error 1e-3": "one of them",
            "solve A --plot time.png": ".svg",
            "solve A -o same --trace ./same": "two outputs",
            "generate lap4d 3 -o A": "did you mean 'lap2d'?",
            "generate lap2d 3": "-o",
            "generate lap2d -3 -o A": "SIZE must be",
        }
        for line, phrase in mistakes.items():
            with self.subTest(line):
                self.assert_refused(line, phrase)

    def test_a_bad_value_is_quoted(self):
        values = {
            "--device": ["gpu", "cuda:", "cuda:-1", "cuda:1x"],
            "--threads": ["0", "-1", "1.5", "99999999999999999999"],
            "--repeat": ["0", "many"],
            "--precision": ["half"],
            "--pivoting": ["rook"],
            "--factor-precision": ["half"],
            "--memory-limit": ["0", "8Q", "G", "nan", "1e30"],
            "--max-backward-error": ["0", "inf", "1e-3x"],
            "--index-base": ["2"],
            "--precond": ["ssor"],
            "--rtol": ["-1e-8", "nan", "inf", "1e8"],
            "--atol": ["-1", "nan", "inf"],
            "--maxiter": ["0", "-1", "nan", "2.5"],
            "--restart": ["0", "10001"],
            "--block-size": ["0", "9"],
            "--smoother": ["sor"],
            "--smoother-degree": ["0", "9"],
        }
        for option, texts in values.items():
            for text in texts:
                with self.subTest(option=option, text=text):
                    self.assert_refused(f"solve A {option} {text}", option, f"'{text}'")

    def test_the_librarys_limits_are_refused_under_the_options_names(self):
        for line in ["cells --target-sum 1e31", "cells --target-sum 1e-31", "pca --tolerance 1"]:
            _, option, text = line.split()
            self.assert_refused(f"{line} X", f"{option} must be", f"'{text}'")

    def test_no_output_takes_a_name_that_misstates_its_format(self):
        """The inputs are absent, so each refusal comes before any work."""
        foreign = ["x.npz", "x.MAT", "x.h5", "x.rds.gz", "x.mtx.xz", "x.gz.gz"]
        dense = [*foreign, "x.h5ad", "x.json", "x.svg"]
        for start, names in {
            "generate lap2d 3 -o": [*dense, "x.npy", "x.npy.gz", "x.csv"],
            "info --trace": [*foreign, "x.npy", "x.json.gz"],
            "solve A -o": dense,
            "solve A --method cg --history": dense,
            "trisolve T B -o": dense,
            "qr A -o": dense,
            "qr A --q": dense,
            "qr A --solve B --x": dense,
            "qr A --apply B --y": dense,
            "pca X -o": dense,
            "pca X --loadings": dense,
            "pca X --variances": dense,
            "pca X --project Y --projected": dense,
            "knn X -o": dense,
            "knn X --distances": dense,
        }.items():
            for name in names:
                with self.subTest(start, name=name):
                    self.assert_refused(f"{start} {name}", f"{name} cannot be written as")

    def test_a_name_of_no_known_format_is_free(self):
        (self.folder / "in.npz").mkdir()
        for name in ["A", "A.gz", "A.m", "A.matrix", "A.npz.txt", "in.npz/A", "A.MTX.GZ"]:
            self.report(f"generate lap2d 3 -o {name}")

    def test_without_json_a_mistake_prints_on_standard_error_only(self):
        output, errors = self.text("frobnicate", "invalid_input")
        self.assertEqual(output, "")
        self.assertIn("--help", errors)

    def test_two_dashes_end_the_options(self):
        _, errors = self.text("solve -- --json", "io_error")
        self.assertIn("--json", errors)
