"""The manual keeps up with the headers, the report and the figures, and its links hold."""

import re
import runpy
import unittest

from harness import ROOT, CommandTest

PAGES = [ROOT / "README.md", ROOT / "bench/README.md", *sorted(ROOT.glob("docs/*.md"))]


def text_of(path):
    return (ROOT / path).read_text(encoding="utf-8")


def prose_of(path):
    return re.sub(r"(?ms)^```.*?^```", "", text_of(path))


def public_code():
    headers = "".join(text_of(path) for path in ROOT.glob("include/linrail/*.h"))
    return re.sub(r"(?s)/\*.*?\*/", "", headers)


def anchors_of(path):
    titles = re.findall(r"(?m)^#+ (.*)", re.sub(r"\]\(.*?\)", "", prose_of(path)))
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def keys_within(value):
    if isinstance(value, list):
        return {key for item in value for key in keys_within(item)}
    if isinstance(value, dict):
        return set(value) | keys_within(list(value.values()))
    return set()


class Pages(unittest.TestCase):
    def test_the_c_reference_has_every_function(self):
        page = prose_of("docs/c.md")
        jobs = re.findall(r"(?m)^\| `(\w+)` \| `linrail_\w+` \|", page)
        names = re.findall(r"`(linrail_\w+)`", page)
        listed = {name.replace("JOB", job) for name in names for job in jobs}
        functions = set(re.findall(r"(linrail_\w+)\(", public_code()))
        self.assertIn("linrail_solve", functions)
        self.assertEqual(functions - listed, set())
        self.assertEqual(listed - set(re.findall(r"linrail_\w+", public_code())), set())

    def test_every_link_leads_somewhere(self):
        for page in PAGES:
            for name, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", prose_of(page)):
                target = page.parent / name if name else page
                with self.subTest(page=page.name, link=f"{name}#{anchor}"):
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors_of(target))

    def test_the_readme_lists_every_page(self):
        for page in ROOT.glob("docs/*.md"):
            self.assertIn(f"(docs/{page.name})", text_of("README.md"))

    def test_the_chart_shows_the_current_figures(self):
        chart = runpy.run_path(str(ROOT / "bench/chart.py"))["chart"]
        drawn = chart(text_of("docs/performance.md"))
        self.assertEqual(text_of("docs/speed.svg"), drawn, "run python3 bench/chart.py")


class Report(CommandTest):
    def test_every_key_and_stage_is_explained(self):
        self.device = "cpu"
        self.write("b.txt", "1\n" * 9)
        explained = set(re.findall(r"`(\w+)`", prose_of("docs/report.md")))
        for line in [
            "info",
            "generate lap2d 3 -o A.mtx",
            "solve A.mtx --factor-precision single",
            "solve A.mtx --method cg",
            "trisolve A.mtx b.txt --triangle lower",
            "qr A.mtx --q Q.npy --apply b.txt --y y.npy",
            "pca A.mtx -o scores.npy --project A.mtx --projected projected.npy",
            "knn A.mtx",
            "generate dense 9 -o counts.mtx",
            "cells counts.mtx --recipe cudacell",
        ]:
            with self.subTest(line=line):
                report = self.report(line)
                stages = {stage["name"] for stage in report["stages"]}
                self.assertEqual((keys_within(report) | stages) - explained, set())
