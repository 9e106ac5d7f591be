"""Downloads and unpacks the Debian 12 packages that held_out.txt lists, a folder for each part.

python benchmarks/held_out.py FOLDER
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

LIST = Path(__file__).with_suffix(".txt")


def listed() -> dict[str, tuple[str, str]]:
    """Return the part and the version of each package."""
    rows = (line.partition("#")[0].split() for line in LIST.read_text(encoding="utf-8").splitlines())
    return {name: (part, version) for part, name, version in filter(None, rows)}


def download(versions: dict[str, str], folder: str) -> None:
    """Download each package in its listed version, or in the current one if Debian has dropped that."""
    table = subprocess.run(["apt-cache", "madison", *versions], capture_output=True, text=True, check=True)
    offered = {tuple(line.replace("|", " ").split()[:2]) for line in table.stdout.splitlines()}
    if gone := [name for name, version in versions.items() if (name, version) not in offered]:
        print(f"The listed version is no longer offered, so the text may differ: {', '.join(gone)}")
    wanted = [name if name in gone else f"{name}={version}" for name, version in versions.items()]
    if subprocess.run(["apt-get", "-qq", "download", *wanted], cwd=folder).returncode:
        raise SystemExit("The download failed. It needs Debian 12, after `apt-get update`.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="where to unpack them; nothing is installed or run")
    folder = parser.parse_args().folder
    packages = listed()
    with tempfile.TemporaryDirectory() as scratch:
        download({name: version for name, (_, version) in packages.items()}, scratch)
        for name, (part, _) in packages.items():
            (archive,) = Path(scratch).glob(f"{name}_*.deb")
            (folder / part).mkdir(parents=True, exist_ok=True)
            subprocess.run(["dpkg-deb", "--extract", archive, folder / part / name], check=True)


if __name__ == "__main__":
    main()
