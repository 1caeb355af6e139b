"""Run in a fresh process whose Numba targets another processor; prints the scan's assembly."""

import sys


def here():
    from nearkin.search.compiled import scanning
    from tests.search import cases

    for seed in range(180):
        cases.check(seed, ("direct", "scan", "tree")[seed % 3])
    print(*scanning.scan_part.inspect_asm().values())


def for_arm():
    """This machine cannot run Arm code, but LLVM can write it from the very same tile."""
    from llvmlite import binding, ir
    from numba.core import types
    from numba.core.registry import cpu_target

    from nearkin.search.compiled import processor

    processor.PROCESSOR = processor.describe("aarch64-linux-gnu", "neoverse-n1", "+dotprod")
    from nearkin.search.compiled.tile import score_tile

    context = cpu_target.target_context
    context.refresh()
    module = ir.Module()
    for dtype in (types.int8, types.float32):
        whole, scores = types.int64, types.int32[::1]
        kinds = (dtype[::1], whole, dtype[:, ::1], whole, whole, types.float64, scores, scores)
        kinds += (whole, whole)
        signature, generate = score_tile._defn(None, *kinds)
        shape = ir.FunctionType(ir.IntType(64), [context.get_value_type(kind) for kind in kinds])
        function = ir.Function(module, shape, f"tile_{dtype}")
        builder = ir.IRBuilder(function.append_basic_block())
        builder.ret(generate(context, builder, signature, function.args))
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    machine = binding.Target.from_triple("aarch64-linux-gnu").create_target_machine("neoverse-n1")
    parsed = binding.parse_assembly(str(module))
    passes = binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(2))
    passes.getModulePassManager().run(parsed, passes)
    print(machine.emit_assembly(parsed))


if __name__ == "__main__":
    for_arm() if sys.argv[1:] == ["arm"] else here()
