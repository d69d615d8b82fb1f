"""Which code and which library versions a result came from."""

import ast
import hashlib
import platform
import threading
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

from citecurve import paths

LIBRARIES = (
    "jax",
    "numpyro",
    "numpy",
    "scipy",
    "pandas",
    "statsmodels",
    "arviz",
    "pymc",
    "nutpie",
    "lightgbm",
)
# Python 3.11 can fail when two threads parse at once.
_PARSING = threading.Lock()


@cache
def versions() -> dict[str, str]:
    """The versions of Python and of the installed libraries that compute our numbers."""
    installed = {
        name: found.version for name in LIBRARIES for found in metadata.distributions(name=name)
    }
    return {"python": platform.python_version(), **installed}


def text_hash(text: str) -> str:
    """A short hash of source text."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def imports(source: str) -> set[str]:
    """Every dotted name that `source` imports, at any depth."""
    names = set()
    with _PARSING:
        tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)}
    return names


def code_hashes(modules: Iterable[str]) -> dict[str, str]:
    """Hashes of those citecurve modules, with the files they read and all that they import."""
    hashes: dict[str, str] = {}
    waiting = set(modules)
    while waiting:
        name = waiting.pop()
        if name not in hashes and (path := _file(name)):
            source = path.read_text(encoding="utf-8")
            beside = [p for p in sorted(path.parent.glob("*.json")) if f'"{p.name}"' in source]
            hashes[name] = text_hash(
                source + "".join(p.read_text(encoding="utf-8") for p in beside)
            )
            waiting |= imports(source)
    return dict(sorted(hashes.items()))


def _file(module: str) -> Path | None:
    package, *parts = module.split(".")
    if package != "citecurve" or not parts:
        return None
    stem = paths.PACKAGE.joinpath(*parts)
    # Listing the folder keeps `Corpus` from matching corpus.py where case is ignored.
    if not stem.parent.is_dir() or stem.name not in {path.stem for path in stem.parent.iterdir()}:
        return None
    return next((p for p in (stem.with_suffix(".py"), stem / "__init__.py") if p.is_file()), None)
