"""Changes to the way that numba compiles one function."""

from typing import Any

from llvmlite import binding
from numba.core import (
    callconv,
    codegen,
    compiler,
    compiler_machinery,
    cpu,
    ir,
    lowering,
    typed_passes,
)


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


class _LoweringWithLines(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "minority_env_lowering_with_lines"
    lowering_class = _LowerWithLines


class _Unfinished(codegen.JITCodeLibrary):  # type: ignore[misc]
    """LLVM code that is only tidied, since it is optimized with each caller."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self.codegen._data_layout
        passes = binding.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self.codegen._pass_builder())

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _LoweringForCallers(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "minority_env_lowering_for_callers"

    def run_pass(self, state: Any) -> bool:
        steps = (step for block in state.func_ir.blocks.values() for step in block.body)
        if any(isinstance(step, ir.DynamicRaise | ir.Print) for step in steps):
            return bool(super().run_pass(state))  # these need the function's Python environment
        state.library = _Unfinished(state.targetctx.codegen(), state.func_id.func_qualname)
        state.flags.no_compile = True
        super().run_pass(state)
        state.cr = state.cr._replace(cfunc=[].clear)  # callers find it by any unique built-in
        state.targetctx.insert_user_function(state.cr.cfunc, state.cr.fndesc, [state.library])
        return True


for _step in _LoweringWithLines, _LoweringForCallers:
    compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)(_step)


class _Compiler(compiler.Compiler):  # type: ignore[misc]
    lowering: type

    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [
            (self.lowering if step is typed_passes.NativeLowering else step, purpose)
            for step, purpose in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]


class WithLines(_Compiler):
    """An index out of range, or a division by zero, gets a traceback that shows its line."""

    lowering = _LoweringWithLines


class _ForCallers(_Compiler):
    lowering = _LoweringForCallers


INLINED = {"forceinline": True, "no_cfunc_wrapper": True, "pipeline_class": _ForCallers}
"""Options for a function that only compiled code calls.

numba would give it machine code of its own, which never runs and doubles the time to compile.
"""
