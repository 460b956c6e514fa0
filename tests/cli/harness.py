"""Runs the real program, which LINRAIL_PROGRAM names, in a scratch folder.

Without CTest: LINRAIL_PROGRAM=build/bin/linrail python3 -m unittest discover tests/cli
"""

import contextlib
import functools
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("LINRAIL_PROGRAM", ROOT / "build/bin/linrail")).resolve()
DATA = Path(os.environ.get("LINRAIL_TEST_DATA", ROOT.parent / "shared/data")).resolve()
PATIENCE = 120  # seconds, after which the program counts as hung

EXIT_CODES = {
    "ok": 0,
    "singular": 1,
    "not_positive_definite": 1,
    "inaccurate": 1,
    "not_converged": 1,
    "breakdown": 1,
    "invalid_input": 2,
    "io_error": 2,
    "out_of_memory": 3,
    "device_unavailable": 3,
    "cancelled": 130,
}


def give_up(reason):
    """Skips a test, except in CI, which must have all that the tests need."""
    raise (AssertionError if os.environ.get("CI") else unittest.SkipTest)(reason)


@contextlib.contextmanager
def optional_packages():
    """Surrounds a test file's imports of the packages that `make test` installs."""
    try:
        yield
    except ModuleNotFoundError as error:
        give_up(f"this file needs the package {error.name}; see scripts/test-requirements.txt")


def data_path(name):
    """A file or folder of the test data."""
    path = DATA / name
    if not path.exists():
        give_up(f"{path} is absent; set LINRAIL_TEST_DATA")
    return path


@functools.cache
def devices():
    """The names of the devices that the program finds."""
    listing = subprocess.check_output([PROGRAM, "info", "--json"], timeout=PATIENCE)
    result = json.loads(listing)["result"]
    if os.environ.get("LINRAIL_REQUIRE_CUDA") == "1" and result["why_no_gpu"]:
        raise AssertionError(f"LINRAIL_REQUIRE_CUDA is set, but {result['why_no_gpu']}")
    return list(result["devices"])


def on_every_device(test):
    """Runs a test once for each device, which the harness then passes to the program."""

    @functools.wraps(test)
    def run_on_each(self):
        for device in devices():
            with self.subTest(device=device):
                self.setUp()
                self.device = device
                test(self)

    return run_on_each


def stage_names(report):
    """The stages in order, without the start of a GPU."""
    return [stage["name"] for stage in report["stages"] if stage["name"] != "start"]


class CommandTest(unittest.TestCase):
    device = None

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def start(self, line, **options):
        """Starts the program with the words of `line` as its arguments."""
        device = ["--device", self.device] if self.device else []
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            [PROGRAM, *line.split(), *device], cwd=self.folder, text=True, **pipes | options
        )
        self.addCleanup(process.kill)
        return process

    def finish(self, process, status):
        """Waits for the exit code that goes with `status`, and returns both streams."""
        output, errors = process.communicate(timeout=PATIENCE)
        self.assertEqual(process.returncode, EXIT_CODES[status], f"{output}\n{errors}")
        self.assertNotIn("Sanitizer", errors or "")
        return output, errors

    def text(self, line, status="ok", **options):
        return self.finish(self.start(line, **options), status)

    def report(self, line, status="ok", **options):
        output, errors = self.text(f"{line} --json", status, **options)
        report = json.loads(output)
        self.assertEqual(report["status"], status, report["message"])
        self.assertEqual(bool(report["message"]), status != "ok")
        for remark in [report["message"], *report["warnings"]]:
            self.assertIn(remark, errors)
        return report

    def assert_refused(self, line, *phrases, status="invalid_input", **options):
        """The run fails, says each of the phrases, and leaves the folder as it was."""
        before = self.contents()
        report = self.report(line, status, **options)
        for phrase in phrases:
            self.assertIn(phrase, report["message"])
        self.assertEqual(self.contents(), before)
        return report

    def contents(self):
        return {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def read(self, name):
        return (self.folder / name).read_text()

    def generate(self, problem):
        self.text(f"generate {problem} -o A.mtx")

    def link_real_matrix(self, name):
        """Makes a matrix of the test data A.mtx.gz."""
        (self.folder / "A.mtx.gz").symlink_to(data_path(f"matrices/{name}.mtx.gz"))
