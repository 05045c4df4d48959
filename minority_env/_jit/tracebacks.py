"""Compiles users' code so that its errors can name their line."""

from typing import Any, ClassVar

from numba.core import callconv, cpu, lowering, typed_passes

from minority_env._jit.pipelines import Compiler, registered


class _ConventionWithLines(callconv.CPUCallConv):  # type: ignore[misc]
    def return_user_exc(
        self, builder: Any, exc: Any, exc_args: Any = None, loc: Any = None, func_name: Any = None
    ) -> None:
        lower = self.context.lower
        if loc is None and builder is lower.builder:
            loc, func_name = lower.loc, lower.func_ir.func_id.func_name
        super().return_user_exc(builder, exc, exc_args, loc, func_name)


class _ContextWithLines(cpu.CPUContext):  # type: ignore[misc]
    call_conv = property(_ConventionWithLines)


class _LowerWithLines(lowering.Lower):  # type: ignore[misc]
    def init(self) -> None:
        super().init()
        self.context.__class__ = _ContextWithLines  # of this function's own copy
        self.context.lower = self


@registered
class _LoweringWithLines(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "minority_env_lowering_with_lines"
    lowering_class = _LowerWithLines


class WithLines(Compiler):
    """An index out of range, or a division by zero, gets a traceback that shows its line."""

    changes: ClassVar = {"NativeLowering": _LoweringWithLines}
