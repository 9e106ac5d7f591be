"""Measures the secret scanner beside detect-secrets, and beside gitleaks if that is on PATH.

python benchmarks/detection.py                  recall on a generated corpus
python benchmarks/detection.py FOLDER           also the alarms on a folder of real text
python benchmarks/detection.py FOLDER --speed   speed and memory on that text, and on hostile lines

docs/reference/secrets.md has the figures, and held_out.py makes the folder.
"""

import argparse
import json
import runpy
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

import scan_speed
from real_text import texts_in

from threadbook.scan.secrets import find_secrets

FAKES = runpy.run_path(str(Path(__file__).resolve().parents[1] / "tests/support/fake_secrets.py"))

# A scanner gives the name of the file, relative to the folder, once for each distinct value
# that it reports there, which is how detect-secrets counts.
Scanner = Callable[[Path], list[str]]


def message(text: str) -> str:
    return json.dumps({"role": "user", "content": f"Here is the setup.\n{text}\nWhy does it fail?"})


SETTINGS: dict[str, tuple[str, Callable[[str], str]]] = {
    "prose": (".md", lambda text: f"# Notes\n\nFor the staging run, {text} should do.\n"),
    "fence": (".md", lambda text: f"# Notes\n\n```\n{text}\n```\n"),
    "JSONL": (".jsonl", lambda text: json.dumps({"role": "user", "content": f"Try {text} now"}) + "\n"),
    "escaped": (".jsonl", lambda text: message(text) + "\n"),
    "twice escaped": (".jsonl", lambda text: json.dumps({"result": message(text)}) + "\n"),
}


def threadbook(folder: Path) -> list[str]:
    return [
        path.name
        for path in folder.iterdir()
        for _ in {hit.digest for hit in find_secrets(path.read_bytes())}
    ]


def detect_secrets(folder: Path) -> list[str]:
    command = [sys.executable, "-m", "detect_secrets", "--cores=1", "scan", "--all-files", "--no-verify"]
    report = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)
    return [Path(name).as_posix() for name, findings in report["results"].items() for _ in findings]


def gitleaks(folder: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.json")
        command = ["gitleaks", "detect", "--no-git", "--source=.", "--exit-code=0", f"--report-path={report}"]
        subprocess.run(command, cwd=folder, capture_output=True, check=True)
        findings = {(finding["File"], finding["Secret"]) for finding in json.loads(report.read_bytes())}
        return [Path(name).as_posix() for name, _ in findings]


def gitleaks_version() -> str:
    # Debian's build does not know its own version, but its package does.
    for command in (["gitleaks", "version"], ["dpkg-query", "--show", "--showformat=${Version}", "gitleaks"]):
        if shutil.which(command[0]):
            version = subprocess.run(command, capture_output=True, text=True).stdout.strip()
            if any(map(str.isdigit, version)):
                return version
    return "(which gives no version)"


def installed() -> dict[str, Scanner]:
    found: dict[str, Scanner] = {
        "threadbook": threadbook,
        f"detect-secrets {metadata.version('detect-secrets')}": detect_secrets,
    }
    if not shutil.which("gitleaks"):
        print("gitleaks is not on PATH, and is left out.")
    else:
        found[f"gitleaks {gitleaks_version()}"] = gitleaks
    return found


def report_recall(scanners: dict[str, Scanner], seeds: range) -> None:
    """Plant one credential in each file, and print how many are found. Any finding in the file counts."""
    planted: dict[str, tuple[str, str]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for kind in FAKES["KINDS"]:
            for setting, (suffix, embed) in SETTINGS.items():
                for seed in seeds:
                    name = f"{len(planted)}{suffix}"
                    planted[name] = kind, setting
                    Path(scratch, name).write_bytes(embed(FAKES["in_context"](kind, seed)).encode())
        print(f"Recall: {len(planted)} credentials of {len(FAKES['KINDS'])} kinds")
        for title, scanner in scanners.items():
            missed = [planted[name] for name in planted.keys() - set(scanner(Path(scratch)))]
            by_setting = Counter(setting for _, setting in missed)
            shares = (
                f"{name} {1 - by_setting[name] * len(SETTINGS) / len(planted):.1%}" for name in SETTINGS
            )
            print(f"  {title}: {1 - len(missed) / len(planted):.1%} ({', '.join(shares)})")
            if scanner is threadbook and missed:
                print(f"    missed: {dict(Counter(kind for kind, _ in missed))}")


def report_alarms(scanners: dict[str, Scanner], texts: dict[str, bytes], listing: bool, step: int) -> None:
    """Print the false alarms on real text, saved as Markdown. A manual's sample credentials count too."""
    megabytes = sum(map(len, texts.values())) / 1e6
    print(f"Alarms: {megabytes:.1f} MB in {len(texts)} files")
    for title, scanner in scanners.items():
        given = list(texts.values())[:: step if scanner is detect_secrets else 1]
        with tempfile.TemporaryDirectory() as scratch:
            for number, text in enumerate(given):
                Path(scratch, f"{number}.md").write_bytes(text)
            alarms, size = len(scanner(Path(scratch))), sum(map(len, given)) / 1e6
        print(f"  {title}: {alarms} in {size:.1f} MB, or {alarms * 10 / size:.2f} in 10 MB")
    if threadbook not in scanners.values():
        return
    for title, find in scan_speed.SCANS.items():
        hits = {(name, hit.digest): hit for name, text in texts.items() for hit in find(text)}
        print(f"  threadbook, {title} by kind: {dict(Counter(hit.kind for hit in hits.values()))}")
        for (name, _), hit in hits.items() if listing else ():
            print(f"    {name}: {hit.label} on line {hit.line} of its text")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, help="real text that holds no credential")
    parser.add_argument("--seeds", type=int, default=5, help="credentials of each kind in each setting")
    parser.add_argument("--only", choices=["threadbook", "detect-secrets", "gitleaks"], help="one scanner")
    parser.add_argument("--list", action="store_true", help="print the file and line of each alarm")
    parser.add_argument("--step", type=int, default=1, help="give the slow detect-secrets every STEPth file")
    parser.add_argument("--speed", action="store_true", help="measure speed and memory instead")
    options = parser.parse_args()
    texts = dict(texts_in(options.folder)) if options.folder else {}
    if (options.folder or options.speed) and not texts:
        parser.error("give a folder that holds text files")
    if options.speed:
        scan_speed.report_throughput(list(texts.values()))
        scan_speed.report_memory(list(texts.values()))
        scan_speed.report_long_lines()
        return
    scanners = {title: scan for title, scan in installed().items() if title.startswith(options.only or "")}
    # The tests use the first few seeds, so these are credentials that they have not seen.
    report_recall(scanners, range(1000, 1000 + max(1, options.seeds)))
    if texts:
        report_alarms(scanners, texts, options.list, max(1, options.step))


if __name__ == "__main__":
    main()
