"""Where the template and the schemas lie."""

from functools import cache
from pathlib import Path


@cache
def data_root() -> Path:
    """The folder with `copier.yml`, `template/` and `schemas/`: inside a wheel, else the checkout."""
    package = Path(__file__).resolve().parents[1]
    packed = package / "_data"
    return packed if packed.is_dir() else package.parents[1]


def schemas_dir() -> Path:
    return data_root() / "schemas"


def domain_names() -> list[str]:
    return sorted(path.stem for path in (schemas_dir() / "domains").glob("*.yml"))
