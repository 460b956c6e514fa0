"""Ctrl-C, and the progress bar."""

import json
import os
import pty
import select
import signal

from harness import PATIENCE, CommandTest, on_every_device

OUTPUTS = "-o x.csv --trace t.json --json"


class Interrupt(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("x.csv", "precious")

    def open_terminal(self):
        ends = pty.openpty()
        for end in ends:
            self.addCleanup(os.close, end)
        return ends

    def assert_cancelled_by(self, signal_number, process):
        process.send_signal(signal_number)
        report = json.loads(self.finish(process, "cancelled")[0])
        self.assertEqual(report["status"], "cancelled")
        self.assertEqual(self.read("x.csv"), "precious")
        self.assertEqual(sorted(os.listdir(self.folder)), ["A.mtx", "x.csv"])

    def test_a_step_that_cannot_poll_is_abandoned(self):
        os.mkfifo(self.folder / "A.mtx")
        for signal_number in [signal.SIGINT, signal.SIGTERM]:
            process = self.start(f"solve A.mtx {OUTPUTS}")
            with open(self.folder / "A.mtx", "w"):  # the program now waits for data
                self.assert_cancelled_by(signal_number, process)

    @on_every_device
    def test_long_work_shows_a_bar_on_a_terminal_and_stops(self):
        self.generate("lap3d 20")
        screen, terminal = self.open_terminal()
        process = self.start(f"solve A.mtx --repeat 100000 {OUTPUTS}", stderr=terminal)
        self.assertTrue(select.select([screen], [], [], PATIENCE)[0])
        self.assertRegex(os.read(screen, 4096), rb"\r.*[a-z]+ +\[[# ]+\] +\d+%")
        self.assert_cancelled_by(signal.SIGINT, process)
        self.assertIn(b"\r\x1b[Klinrail: cancelled: ", os.read(screen, 4096))

    @on_every_device
    def test_an_iterative_solve_stops_and_draws_nothing(self):
        self.generate("tridiagonal 200000")
        screen, terminal = self.open_terminal()
        options = "--method cg --precond none --maxiter 1000000 --repeat 100000 --plot p.svg"
        process = self.start(f"solve A.mtx {options} {OUTPUTS}", stderr=terminal)
        shown = b""
        while b"solve" not in shown:
            self.assertTrue(select.select([screen], [], [], PATIENCE)[0])
            shown += os.read(screen, 4096)
        self.assert_cancelled_by(signal.SIGINT, process)

    @on_every_device
    def test_a_repeated_qr_stops(self):
        self.generate("lap2d 30")
        screen, terminal = self.open_terminal()
        process = self.start(f"qr A.mtx --repeat 100000 {OUTPUTS}", stderr=terminal)
        shown = b""
        while b"factor" not in shown:
            self.assertTrue(select.select([screen], [], [], PATIENCE)[0])
            shown += os.read(screen, 4096)
        self.assert_cancelled_by(signal.SIGINT, process)
