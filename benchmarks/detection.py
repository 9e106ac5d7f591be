"""Measures the secret scanner beside detect-secrets and gitleaks.

python benchmarks/detection.py                 recall on a generated corpus
python benchmarks/detection.py FOLDER --list   also alarms and speed on a folder of real text
"""

import argparse
import json
import runpy
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from threadbook.scan.hits import Hit
from threadbook.scan.privacy import find_personal
from threadbook.scan.secrets import find_secrets
from threadbook.text import canonical

FAKES = runpy.run_path(str(Path(__file__).resolve().parents[1] / "tests/fake_secrets.py"))

# A scanner gives the name of the file, relative to the folder, once for each of its findings.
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


def files_in(folder: Path) -> list[Path]:
    paths = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path for path in paths if ".git" not in path.relative_to(folder).parts)


def threadbook(folder: Path) -> list[str]:
    return [
        path.relative_to(folder).as_posix()
        for path in files_in(folder)
        for _ in find_secrets(canonical(path.read_bytes()))
    ]


def detect_secrets(folder: Path) -> list[str]:
    command = [sys.executable, "-m", "detect_secrets", "scan", "--all-files", "--no-verify"]
    report = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)
    return [Path(name).as_posix() for name, findings in report["results"].items() for _ in findings]


def gitleaks(folder: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.json")
        command = ["gitleaks", "detect", "--no-git", "--source=.", "--exit-code=0", f"--report-path={report}"]
        subprocess.run(command, cwd=folder, capture_output=True, check=True)
        return [Path(finding["File"]).as_posix() for finding in json.loads(report.read_bytes())]


def peers() -> dict[str, Scanner]:
    found: dict[str, Scanner] = {"detect-secrets": detect_secrets}
    if shutil.which("gitleaks"):
        version = subprocess.run(["gitleaks", "version"], capture_output=True, text=True, check=True).stdout
        found[f"gitleaks {version.strip()}"] = gitleaks
    return found


def report_recall(scanners: dict[str, Scanner], seeds: range) -> None:
    """Plants one credential in each file. Any finding in a file counts as finding it."""
    planted: dict[str, tuple[str, str]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for kind in FAKES["KINDS"]:
            for setting, (suffix, place) in SETTINGS.items():
                for seed in seeds:
                    name = f"{len(planted)}{suffix}"
                    planted[name] = kind, setting
                    Path(scratch, name).write_bytes(place(FAKES["in_context"](kind, seed)).encode())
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


def report_alarms(folder: Path, others: dict[str, Scanner], listing: bool) -> None:
    texts = {path: canonical(path.read_bytes()) for path in files_in(folder)}
    megabytes = sum(map(len, texts.values())) / 1e6
    print(f"Alarms: {megabytes:.1f} MB in {len(texts)} files")
    for title, find in (("threadbook, secrets", find_secrets), ("threadbook, personal data", find_personal)):
        hits = [(path, hit) for path, text in texts.items() for hit in find(text)]
        speed = megabytes / min(cpu_seconds(find, list(texts.values())) for _ in range(3))
        print(f"  {title}: {len(hits)} {dict(Counter(hit.kind for _, hit in hits))}, {speed:.0f} MB/s")
        for path, hit in hits if listing else ():
            print(f"    {path}:{hit.line}: {hit.label}")
    for title, scanner in others.items():
        print(f"  {title}: {len(scanner(folder))}")


def cpu_seconds(find: Callable[[bytes], list[Hit]], texts: list[bytes]) -> float:
    start = time.process_time()
    for text in texts:
        find(text)
    return max(time.process_time() - start, 1e-6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, help="real text that holds no credential")
    parser.add_argument("--seeds", type=int, default=5, help="credentials of each kind in each setting")
    parser.add_argument("--alone", action="store_true", help="leave the other scanners out")
    parser.add_argument("--list", action="store_true", help="print the place of each alarm")
    options = parser.parse_args()
    others = {} if options.alone else peers()
    # The tests use the first few seeds, so these are credentials that they have not seen.
    report_recall({"threadbook": threadbook, **others}, range(1000, 1000 + max(1, options.seeds)))
    if options.folder:
        report_alarms(options.folder, others, options.list)


if __name__ == "__main__":
    main()
