"""A build whose cells are ten times its memory budget."""

from bench.report import Target
from bench.suites.context import Context

BYTES_A_CELL = 40  # A key and four measures, of 64 bits each.
LEAST_BUDGET_MB = 200  # At a small scale a tenth of the cells would be less than the program itself needs.
MEMORY = Target(1.25, at_most=True)
TIME = Target(2, at_most=True)


def run_spill(context: Context) -> None:
    report = context.report
    free = context.new_cubit("spill")
    unbounded = free.measure("build")
    cell_bytes = sum(segment["cells"] for segment in free.segments()) * BYTES_A_CELL
    budget_mb = max(cell_bytes // 10_000_000, LEAST_BUDGET_MB)
    report.add("  the cells", {"cubit": cell_bytes}, "MB", None)
    report.add("  with no budget", {"cubit": unbounded.seconds}, "s", None)

    cubit = context.new_cubit("spill", "bounded")
    bounded = cubit.measure("build", "--memory", f"{budget_mb}MB")
    context.check_against_raw_rows(cubit, "spill")
    label = f"Spilling at {budget_mb} MB"
    peak = bounded.peak_bytes
    report.add(f"{label}, peak of budget", {"cubit": peak}, "MB", peak / (budget_mb * 1e6), MEMORY)
    report.add(
        f"{label}, time of unbounded",
        {"cubit": bounded.seconds},
        "s",
        bounded.seconds / unbounded.seconds,
        TIME,
    )
