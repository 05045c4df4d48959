"""Compiles users' code so that its errors can name their line, and a wrong power is an error."""

import operator
from typing import Any

import numpy as np
from numba import types
from numba.core import callconv, compiler, compiler_machinery, cpu, lowering, typed_passes

_NEGATIVE_POWER = "compiled code cannot raise an integer to a negative power: write 2.0 for 2"
_POWERS = (operator.pow, operator.ipow, pow, np.power)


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

    def lower_binop(self, resty: Any, expr: Any, op: Any) -> Any:
        if op in _POWERS:
            self._refuse_negative_exponent(resty, expr.rhs.name)
        return super().lower_binop(resty, expr, op)

    def lower_call(self, resty: Any, expr: Any) -> Any:
        called = self.typeof(expr.func.name)
        is_power = isinstance(called, types.Function) and called.typing_key in _POWERS
        if is_power and len(expr.args) == 2:
            self._refuse_negative_exponent(resty, expr.args[1].name)
        return super().lower_call(resty, expr)

    def _refuse_negative_exponent(self, result_type: Any, variable: str) -> None:
        # numba gives 0 for 2 ** -3, where Python gives 0.125. NumPy refuses it, and so do we.
        is_signed = getattr(self.typeof(variable), "signed", False)
        if is_signed and isinstance(result_type, types.Integer):
            exponent = self.loadvar(variable)
            with self.builder.if_then(self.builder.icmp_signed("<", exponent, exponent.type(0))):
                self.context.call_conv.return_user_exc(self.builder, ValueError, (_NEGATIVE_POWER,))


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _LoweringWithLines(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "minority_env_lowering_with_lines"
    lowering_class = _LowerWithLines


class WithLines(compiler.Compiler):  # type: ignore[misc]
    """An index out of range, or a division by zero, gets a traceback that shows its line."""

    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [
            (_LoweringWithLines if step is typed_passes.NativeLowering else step, purpose)
            for step, purpose in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]
