"""The report as JSON, as a table, as a trace and as a plot."""

import json
import re
import statistics
from xml.etree import ElementTree

from harness import CommandTest, on_every_device, stage_names

KEYS = """schema status message warnings device device_reason precision stages peak_host_bytes
    peak_device_bytes result""".split()  # noqa: SIM905
STAGE_KEYS = ["name", "device", "seconds", "flops", "bytes_to_device", "bytes_to_host"]


class Report(CommandTest):
    def setUp(self):
        super().setUp()
        self.generate("lap3d 8")

    def trace_events(self):
        return [event for event in json.loads(self.read("t.json"))["traceEvents"] if "dur" in event]

    @on_every_device
    def test_json_accounts_for_the_whole_run_in_order(self):
        report = self.report("solve A.mtx -o x.npy --trace t.json")
        self.assertEqual(list(report), KEYS)
        self.assertEqual([list(stage) for stage in report["stages"]][0], STAGE_KEYS)
        names = stage_names(report)
        self.assertEqual(names[:3] + names[-1:], ["read", "analyze", "factor", "write"])
        self.assertLessEqual({"solve", "condition"}, set(names))
        starts = {event["name"]: event["ts"] for event in self.trace_events()}
        self.assertEqual(
            [stage["name"] for stage in report["stages"]], sorted(starts, key=starts.get)
        )
        on_gpu = self.device != "cpu"
        self.assertEqual("start" in starts, on_gpu)
        self.assertEqual(report["peak_device_bytes"] > 0, on_gpu)
        self.assertGreater(report["peak_host_bytes"], 0)

    def test_json_has_every_key_after_a_usage_error(self):
        self.assertEqual(list(self.report("solve", "invalid_input")), KEYS)

    @on_every_device
    def test_repeats_report_the_median_without_the_warm_up(self):
        for repeats in [1, 3, 4]:
            report = self.report(f"solve A.mtx --repeat {repeats} --trace t.json")
            seconds = {stage["name"]: stage["seconds"] for stage in report["stages"]}
            for name in ["analyze", "factor", "solve"]:
                warm_up, *runs = [event for event in self.trace_events() if event["name"] == name]
                self.assertEqual((warm_up["cat"], len(runs)), ("warm-up", repeats))
                median = statistics.median(event["dur"] for event in runs)
                self.assertAlmostEqual(1e6 * seconds[name], median, delta=0.001)

    @on_every_device
    def test_the_table_gives_rates_the_method_and_the_longest_stage(self):
        table, errors = self.text("solve A.mtx --trace t.json")
        longest = max(self.trace_events(), key=lambda event: event["dur"])
        self.assertIn(f"The {longest['name']} stage dominates", table)
        self.assertRegex(table, r"(?m)^flops +[\d.]+ [kM]flop \(cholesky\)$")
        self.assertRegex(table, rf"(?m)^factor +{self.device} .*flop/s +<?[\d.]+%")
        self.assertLess(len(table.splitlines()), 36)
        self.assertEqual(errors, "")

    @on_every_device
    def test_the_peak_is_that_of_the_factors_precision(self):
        self.generate("lap3d 14")
        peaks = self.report("info")["result"]["devices"][self.device]
        for option, precision in [
            ("", "double"),
            ("--precision single", "single"),
            ("--factor-precision single", "single"),
        ]:
            table, _ = self.text(f"solve A.mtx {option}")
            row = re.search(r"(?m)^factor .* ([\d.]+) (\w?)flop/s +(<?)([\d.]+)%", table)
            rate = float(row[1]) * 1000 ** ["", "k", "M", "G", "T"].index(row[2])
            share = 100 * rate / peaks[f"peak_{precision}_flops_per_second"]
            shown = 0 if row[3] else float(row[4])
            self.assertAlmostEqual(shown, share, delta=0.1 + 0.1 * share, msg=option)

    def test_the_plot_labels_every_stage(self):
        report = self.report("solve A.mtx --plot time.svg")
        picture = ElementTree.fromstring(self.read("time.svg"))
        labels = " ".join(picture.itertext())
        for stage in report["stages"]:
            self.assertIn(f"{stage['name']} ({stage['device']})", labels)
        self.assertAlmostEqual(sum(map(float, re.findall(r"([\d.]+)%", labels))), 100, delta=1)

    def test_a_warning_is_given_once(self):
        self.write("A.txt", "1 1\n1 1.000000000000001\n")
        warnings = self.report("solve A.txt --repeat 2")["warnings"]
        self.assertEqual(len([warning for warning in warnings if "singular" in warning]), 1)

    def test_a_report_that_cannot_be_printed_is_an_error(self):
        with open("/dev/full", "w") as full:
            for option in ["", "--json"]:
                _, errors = self.text(f"analyze A.mtx {option}", "io_error", stdout=full)
                self.assertIn("cannot print the report", errors)
