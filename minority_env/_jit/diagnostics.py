"""Explains why a cohort cannot be compiled, by the user's own line."""

import dis
import inspect
import linecache
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType
from typing import NamedTuple

import numpy as np

from minority_env._jit.cache import BUNDLED
from minority_env._jit.compilation import methods

_PROTOCOL: dict[str, list[tuple[str, ...]]] = {
    "act": [("self", "state", "rng")],
    "learn": [("self", "outcome", "actions"), ("self", "outcome", "actions", "rng")],
    "after_round": [("self", "outcome", "actions")],
}
_FIXES = {  # by what numba's report says
    r"'integers'|Type_integers": (
        "Give integers both its bounds, as in rng.integers(0, 2), each as one number"
    ),
    r"Unknown attribute 'choice' of type \w*Generator": (
        "numba has no rng.choice: pick by index, as in options[rng.integers(0, len(options))]"
    ),
}


class Advice(NamedTuple):
    """What a user can do about an error. A class may bring its own, as its `_advice`."""

    rewrite: str
    way_out: str
    """How to run the code as plain Python."""


_ADVICE = Advice(
    rewrite="Rewrite that in the subset of Python and NumPy that numba supports, "
    "using only the cohort's fields and plain methods",
    way_out="drop @compiled to run the cohort as plain Python",
)


class CompilationError(TypeError):
    """numba cannot compile a cohort that is marked `@compiled`, or a `Tabular` learner's rule."""


def refusal(name: str, cause: str, fix: str, way_out: str = _ADVICE.way_out) -> CompilationError:
    return CompilationError(f"{name} cannot be compiled.\n{cause}\n{fix}, or {way_out}.")


def explain(
    name: str, classes: list[type], functions: list[FunctionType], error: Exception
) -> CompilationError:
    """The error to raise for numba's `error` on a cohort made of `classes` and `functions`."""
    report = re.sub(r"\x1b\[[0-9;]*m", "", f"{type(error).__name__}: {error}")
    own_advice = [cls._advice for cls in classes if hasattr(cls, "_advice")]
    advice = own_advice[0] if own_advice else _ADVICE
    slips = [*_wrong_signatures(classes), *_slips(functions, report)]
    if slips:
        cause, fix = slips[0]
        # Those fixes speak of a cohort's fields and methods, which such a class does not have.
        return refusal(name, cause, advice.rewrite if own_advice else fix, advice.way_out)
    fixes = (fix for sign, fix in _FIXES.items() if re.search(sign, report))
    return refusal(name, _innermost(report), next(fixes, advice.rewrite), advice.way_out)


def _wrong_signatures(classes: list[type]) -> Iterator[tuple[str, str]]:
    """The first class is a cohort, and so is any other that acts and learns."""
    for cls in classes:
        defined = methods(cls)
        if cls is not classes[0] and not {"act", "learn"} <= defined.keys():
            continue
        for method, forms in _PROTOCOL.items():
            if hasattr(cls, method) and not any(
                _takes(defined.get(method), arguments) for arguments in forms
            ):
                yield (
                    f"{cls.__name__}.{method} does not take the arguments that the game passes.",
                    "Define it as " + " or ".join(f"{method}({', '.join(f)})" for f in forms),
                )


def _takes(method: FunctionType | None, arguments: tuple[str, ...]) -> bool:
    try:
        return method is not None and bool(inspect.signature(method).bind(*arguments))
    except TypeError:
        return False


def _steps(code: CodeType) -> Iterator[tuple[dis.Instruction, str]]:
    """Each instruction of `code` and of the functions inside it, with its place."""
    for step in dis.get_instructions(code):
        yield step, _place(code.co_filename, (step.positions and step.positions.lineno) or 0)
        if isinstance(step.argval, CodeType):
            yield from _steps(step.argval)


def _slips(functions: list[FunctionType], report: str) -> Iterator[tuple[str, str]]:
    """Mistakes for which numba names no line."""
    for function in functions:
        for step, place in _steps(function.__code__):
            name = step.argval
            if step.opname == "STORE_ATTR" and report.startswith("NotImplementedError"):
                yield (
                    f"A field cannot be assigned.\n{place}",
                    f"Keep it in an array and write into that, as in self.{name}[:] += 1",
                )
            elif step.opname == "LOAD_GLOBAL":
                undefined = f"name '{name}' is not defined" in report
                if (undefined and name == "rng") or isinstance(
                    function.__globals__.get(name), np.random.Generator
                ):
                    yield (
                        f"{function.__name__} is not given the generator {name}.\n{place}",
                        "Take the game's as a parameter, as in learn(self, outcome, actions, rng)",
                    )
                elif undefined:
                    yield f"The name {name} is not defined.\n{place}", "Define it or pass it in"


def _place(file: str, line: int) -> str:
    return f'File "{file}", line {line}:\n    {linecache.getline(file, line).strip()}'


def _innermost(report: str) -> str:
    """numba reports a failure once for each enclosing call. Keep the first of the user's."""
    packages = filter(None, map(sys.modules.get, ("numba", *BUNDLED)))
    libraries = [Path(package.__path__[0]).resolve() for package in packages]
    for place in re.finditer(r'File "([^"]+)", line (\d+):', report):
        # numba makes paths relative, but a notebook's cell is known only by its whole name.
        file = place[1] if place[1].startswith("<") else os.path.abspath(place[1])  # noqa: PTH100
        if not any(map(Path(file).resolve().is_relative_to, libraries)):
            cause = report[: place.start()].rpartition("Failed in nopython mode pipeline")[2]
            lines = [line.strip() for line in cause.splitlines()[1:] if line.strip()]
            return "\n".join([*(lines[:4] or [cause.strip()]), _place(file, int(place[2]))])
    return report.strip()
