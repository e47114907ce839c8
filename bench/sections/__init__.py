"""Each module here is one section of the output, and is found by itself.

Its docstring's first line is the heading, and its `run(bench: Bench) -> None` prints a `Table`.
A section that must time C calls adds bench/c/bench_NAME.c, and runs it with `Bench.run_json`.
"""
