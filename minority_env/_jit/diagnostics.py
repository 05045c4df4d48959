"""Explains why a cohort cannot be compiled, by the user's own line."""

import dis
import inspect
import linecache
import re
from pathlib import Path

import numba

from minority_env._jit.compilation import CORE_FOLDERS, methods

_PROTOCOL = {"act": ("self", "state", "rng"), "learn": ("self", "outcome", "actions")}
_LIBRARIES = Path(numba.__file__).resolve().parent, *CORE_FOLDERS


class CompilationError(TypeError):
    """A cohort is marked `@compiled`, but numba cannot compile it."""


def refusal(name: str, cause: str, mend: str) -> CompilationError:
    return CompilationError(
        f"{name} cannot be compiled.\n{cause}\n"
        f"{mend}, or drop @compiled to run the cohort as plain Python."
    )


def explain(name: str, classes: list[type], error: Exception) -> CompilationError:
    """The error to raise for numba's `error` on a cohort made of `classes`, its own first."""
    classes = [cls for cls in classes if isinstance(cls, type)]
    cohort = classes[0]
    for method, arguments in _PROTOCOL.items():
        try:
            inspect.signature(methods(cohort)[method]).bind(*arguments)
        except (KeyError, TypeError):
            cause = f"{cohort.__name__}.{method} does not take the arguments that the game passes."
            return refusal(name, cause, f"Define it as {method}({', '.join(arguments)})")
    if isinstance(error, NotImplementedError):  # all that numba says of an assigned field
        for code in (method.__code__ for cls in classes for method in methods(cls).values()):
            for step in dis.get_instructions(code):
                if step.opname == "STORE_ATTR" and step.positions:
                    cause = "A field cannot be assigned.\n" + _place(
                        code.co_filename, step.positions.lineno or 0
                    )
                    mend = (
                        f"Keep it in an array and write into that, as in self.{step.argval}[:] += 1"
                    )
                    return refusal(name, cause, mend)
    return refusal(
        name,
        _innermost(re.sub(r"\x1b\[[0-9;]*m", "", f"{type(error).__name__}: {error}")),
        "Rewrite that in the subset of Python and NumPy that numba supports, "
        "using only the cohort's fields and plain methods",
    )


def _place(file: str, line: int) -> str:
    return f'File "{file}", line {line}:\n    {linecache.getline(file, line).strip()}'


def _innermost(report: str) -> str:
    """numba reports a failure once for each enclosing call. Keep the first of the user's."""
    for place in re.finditer(r'File "([^"]+)", line (\d+):', report):
        if not any(map(Path(place[1]).resolve().is_relative_to, _LIBRARIES)):
            cause = report[: place.start()].rpartition("Failed in nopython mode pipeline")[2]
            lines = [line.strip() for line in cause.splitlines()[1:] if line.strip()]
            return "\n".join([*(lines[:4] or [cause.strip()]), _place(place[1], int(place[2]))])
    return report.strip()
