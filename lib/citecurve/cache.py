"""Keeps fits between runs."""

import functools
import hashlib
import inspect
import pickle
import sys
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any, ParamSpec, TypeVar

import joblib
import pandas as pd
from filelock import FileLock

from citecurve import paths, provenance
from citecurve.files import replacing
from citecurve.parallel import parallel_map

P = ParamSpec("P")
R = TypeVar("R")
K = TypeVar("K")


def cached(function: Callable[P, R]) -> Callable[P, R]:
    """Wrap a citecurve function so that it runs once for the same inputs.

    The key holds the arguments (data, settings, seed), the source of the function's module
    and of every citecurve module that it imports, and the library versions. Two processes
    that want the same fit take turns, and the second reads the first's result.
    """

    @functools.wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        call = inspect.signature(function).bind(*args, **kwargs)
        call.apply_defaults()
        key = joblib.hash((_content([function, call.arguments]), provenance.versions()), "sha1")
        path = paths.fits() / f"{function.__name__}-{key}.fit"
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            stored = path.read_bytes() if path.exists() else b""
            checksum, body = stored[:32], stored[32:]
            if checksum == hashlib.sha256(body).digest():
                return pickle.loads(body)
            result = function(*args, **kwargs)
            body = pickle.dumps(result)
            with replacing(path) as scratch:
                scratch.write_bytes(hashlib.sha256(body).digest() + body)
            return result

    return wrapper


def cached_each(function: Callable[..., R], jobs: Mapping[K, tuple[Any, ...]]) -> dict[K, R]:
    """`cached(function)` of each job's arguments, computed in parallel."""
    results = parallel_map(functools.partial(_call, function), jobs.values())
    return dict(zip(jobs, results, strict=True))


def _call(function: Callable[..., R], arguments: tuple[Any, ...]) -> R:
    result = cached(function)(*arguments)
    # Compiled models pile up, and a machine with one core, such as Binder's, has little memory.
    if joblib.cpu_count() == 1 and "jax" in sys.modules:
        sys.modules["jax"].clear_caches()
    return result


def _content(value: Any) -> Any:
    """`value` in a form whose hash follows its content and its code, not its memory layout."""
    if isinstance(value, functools.partial):
        return _content([value.func, value.args, value.keywords])
    if inspect.ismethod(value):
        return _content([value.__func__, value.__self__])
    if inspect.isfunction(value) or inspect.isclass(value):
        return _code(value)
    if is_dataclass(value):
        return _code(type(value)), [_content(getattr(value, f.name)) for f in fields(value)]
    if isinstance(value, pd.DataFrame | pd.Series):
        return value.to_csv(), [repr(kind) for kind in pd.DataFrame(value).dtypes]
    if isinstance(value, dict):
        return [(name, _content(item)) for name, item in value.items()]
    if isinstance(value, list | tuple):
        return [_content(item) for item in value]
    return value


def _code(definition: Any) -> tuple[str, dict[str, str]]:
    hashes = _module_hashes(definition.__module__)
    if not hashes or "<" in definition.__qualname__:
        raise TypeError(
            f"{definition.__qualname__} is not a top-level definition of citecurve, so the cache "
            "could not tell when it changes. Call it without `cached`."
        )
    return definition.__qualname__, hashes


@functools.cache
def _module_hashes(module: str) -> dict[str, str]:
    return provenance.code_hashes([module])
