"""The passes by which numba compiles bundled code: fewer than its own, and quicker."""

import operator
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

from llvmlite import binding
from numba import types
from numba.core import (
    codegen,
    compiler,
    compiler_machinery,
    ir,
    typed_passes,
    untyped_passes,
)

from minority_env._jit import shortcuts

registered: Callable[[type], Any] = compiler_machinery.register_pass(
    mutates_CFG=True, analysis_only=False
)


def _instructions(state: Any) -> Iterator[Any]:
    """The statements of the function that is being compiled, each assignment by its value."""
    for block in state.func_ir.blocks.values():
        yield from (step.value if isinstance(step, ir.Assign) else step for step in block.body)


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


@registered
class _LoweringForCallers(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "minority_env_lowering_for_callers"
    lowering_class = shortcuts.Lower

    def run_pass(self, state: Any) -> bool:
        if any(isinstance(step, ir.DynamicRaise | ir.Print) for step in _instructions(state)):
            return bool(super().run_pass(state))  # these need the function's Python environment
        state.library = _Unfinished(state.targetctx.codegen(), state.func_id.func_qualname)
        state.flags.no_compile = True
        super().run_pass(state)
        state.cr = state.cr._replace(cfunc=[].clear)  # callers find it by any unique built-in
        state.targetctx.insert_user_function(state.cr.cfunc, state.cr.fndesc, [state.library])
        return True


class _LowerEntry(shortcuts.Lower):
    def pre_lower(self) -> None:
        super().pre_lower()
        if padding := self.func_ir.func_id.func.padding:  # macOS would make an empty one a byte
            prefix = f"prefix [{padding} x i8] zeroinitializer"
            set.add(self.function.attributes, prefix)  # llvmlite has no word for it


@registered
class _LoweringEntry(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "minority_env_lowering_entry"
    lowering_class = _LowerEntry


@registered
class _Inference(typed_passes.NopythonTypeInference):  # type: ignore[misc]
    _name = "minority_env_inference"

    def run_pass(self, state: Any) -> bool:
        context, state.typingctx = state.typingctx, shortcuts.Typing(state.typingctx)
        try:
            return bool(super().run_pass(state))
        finally:
            state.typingctx = context


def _only_if(needed: Callable[[Any, Any], bool], step: Any) -> Any:
    """numba's pass `step`, which is slow to find nothing to do, if an instruction has `needed`."""

    def run_pass(self: Any, state: Any) -> bool:
        wanted = any(needed(part, state) for part in _instructions(state))
        return wanted and bool(step.run_pass(self, state))

    members = {"_name": f"minority_env_{step.name()}", "run_pass": run_pass}
    return registered(type(step.__name__, (step,), members))


def _makes_function(part: Any, state: Any) -> bool:
    return getattr(part, "op", None) == "make_function"


def _needs_constants(part: Any, state: Any) -> bool:
    slices = isinstance(part, ir.Global) and part.value is slice
    power = getattr(part, "op", None) == "binop" and part.fn is operator.pow
    return slices or power or isinstance(part, ir.Raise)


def _combines_arrays(part: Any, state: Any) -> bool:
    binary = getattr(part, "op", None) == "binop"
    return binary and isinstance(state.calltypes[part].return_type, types.Array)


_FOR_BUNDLED_CODE = {
    "NopythonTypeInference": _Inference,
    "NopythonRewrites": _only_if(_combines_arrays, typed_passes.NopythonRewrites),
    "GenericRewrites": _only_if(_needs_constants, untyped_passes.GenericRewrites),
    "InlineClosureLikes": _only_if(_makes_function, untyped_passes.InlineClosureLikes),
    # It has no closures, `with`, literal loops, or branches that cannot be typed.
    "MakeFunctionToJitFunction": None,
    "WithLifting": None,
    "InlineInlinables": None,
    "InlineOverloads": None,
    "FindLiterallyCalls": None,
    "LiteralUnroll": None,
    "LiteralPropagationSubPipelinePass": None,
    "RewriteSemanticConstants": None,
    "DeadBranchPrune": None,
    # These only report.
    "NoPythonSupportedFeatureValidation": None,
    "AnnotateTypes": None,
    "DumpParforDiagnostics": None,
}


class Compiler(compiler.Compiler):  # type: ignore[misc]
    changes: ClassVar[dict[str, Any]]
    """What to run in place of numba's passes of these names."""

    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        steps = ((self.changes.get(step.__name__, step), why) for step, why in pipeline.passes)
        pipeline.passes = [(step, why) for step, why in steps if step]
        pipeline.finalize()
        return [pipeline]


class _ForCallers(Compiler):
    changes = _FOR_BUNDLED_CODE | {"NativeLowering": _LoweringForCallers}


class Entry(Compiler):
    """For a bundled function whose machine code is to follow so many bytes of its `padding`."""

    changes = _FOR_BUNDLED_CODE | {"NativeLowering": _LoweringEntry}


INLINED = {"forceinline": True, "no_cfunc_wrapper": True, "pipeline_class": _ForCallers}
"""Options for a function that only compiled code calls.

numba would give it machine code of its own, which never runs and doubles the time to compile.
"""
