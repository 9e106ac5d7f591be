"""Where the template and the schemas are stored.

The client hook imports this module on every tool call, so it imports pathlib and typing only on demand.
"""

# ruff: noqa: PTH112, PTH118, PTH120
from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

_PACKAGE = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
_IN_WHEEL = os.path.join(_PACKAGE, "_data")
# The folder with `copier.yml`, `template/` and `schemas/`: inside a wheel, or else the checkout.
DATA_FOLDER = _IN_WHEEL if os.path.isdir(_IN_WHEEL) else os.path.dirname(os.path.dirname(_PACKAGE))


def data_root() -> Path:
    from pathlib import Path

    return Path(DATA_FOLDER)


def schemas_dir() -> Path:
    return data_root() / "schemas"


def domain_names() -> list[str]:
    """Return the names of the domains that ship with Threadbook."""
    return sorted(path.stem for path in (schemas_dir() / "domains").glob("*.yml"))
