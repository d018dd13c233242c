"""`make bench`: every benchmark, or those named as arguments. Fails if a target is missed."""

import sys
from importlib.metadata import version

import accuracy
import distance
import everyday
import expressions
import files
import flights
import footprint
import growth
import interrupts
import large
import loading
import overhead
import relations
import scores
import streams
import tables
import torchframe as ta
from harness import Report

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        scores.large_table,
        scores.small_table,
        scores.interpreter_tier,
        flights.feature,
        everyday.mix,
        everyday.text_kernels,
        everyday.large_lookup,
        everyday.compile_time,
        large.average,
        large.three_way_branch,
        large.filter_half,
        relations.group_by,
        relations.join,
        relations.sort,
        relations.first_calls,
        relations.key_shapes,
        expressions.fused_formulas,
        expressions.elementwise,
        expressions.small_batches,
        tables.table_operations,
        tables.reductions,
        tables.windows,
        tables.feature_steps,
        files.files,
        streams.stream_memory,
        loading.shuffled_epoch,
        loading.criteo_batch,
        loading.parquet_to_tensors,
        distance.textbook,
        distance.one_dimension,
        distance.many_dimensions,
        distance.all_pairs,
        distance.permutations,
        interrupts.interrupts,
        footprint.dcor_memory,
        footprint.memory,
        footprint.import_time,
        overhead.profiler_overhead,
        overhead.profiler_overhead_of_peers,
        accuracy.profiler_accuracy,
        accuracy.profiler_accuracy_of_peers,
        growth.profiler_growth,
    )
}

if __name__ == "__main__":
    names = sys.argv[1:] or list(BENCHMARKS)
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"no benchmark {', '.join(unknown)}; there are {', '.join(BENCHMARKS)}")
    ta.show_config()
    peers = ("pandas", "polars", "duckdb", "numexpr", "numba", "dcor")
    print(f"peers       {', '.join(f'{name} {version(name)}' for name in peers)}")
    peers = ("pyinstrument", "line_profiler", "scalene", "memray", "py-spy")
    print(f"profilers   {', '.join(f'{name} {version(name)}' for name in peers)}\n")
    report = Report()
    for name in names:
        BENCHMARKS[name](report)
    sys.exit(report.missed > 0)
