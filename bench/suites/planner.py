"""The planner against aggregation groups: planned from half of a generated workload, timed on the rest."""

import json
import random
import statistics
from typing import Any, TypeVar

import yaml

from bench.answers import check_answers
from bench.engines.cubit import CUBE, Cubit
from bench.report import Report, Target
from bench.suites.context import Context
from bench.workload import read_yaml

QUERIES = 1000
DASHBOARD_PANELS = 60
AD_HOC_SHARE = 0.25
CHECKED_ANSWERS = 10
TURNS = 2

T = TypeVar("T")


def _named(prefix: str, count: int) -> list[str]:
    return [f"'{prefix}-{number}'" for number in range(count)]


# For each subject, its columns from the most used down, with the values that queries filter them by.
SUBJECTS: list[dict[str, list[str]]] = [
    {
        "section": ["'home'", "'search'", "'product'", "'cart'"],
        "title": _named("page", 40),
        "template": _named("template", 12),
        "step": ["1", "2", "3", "4"],
        "page_id": [str(page) for page in range(40)],
        "previous_page_id": [str(page) for page in range(40)],
    },
    {
        "country": _named("country", 10),
        "region": _named("region", 60),
        "city": _named("city", 40),
        "tier": ["1", "2", "3", "4"],
        "city_id": [str(city) for city in range(40)],
    },
    {
        "channel": ["'search'", "'social'", "'email'", "'video'"],
        "campaign": _named("campaign", 40),
        "campaign_id": [str(campaign) for campaign in range(40)],
    },
    {
        "os": ["'Android'", "'iOS'", "'Windows'"],
        "browser": _named("browser", 8),
        "brand": _named("brand", 20),
        "device_id": [str(device) for device in range(40)],
        "browser_id": [str(browser) for browser in range(8)],
    },
    {
        "is_member": ["true", "false"],
        "hour": [str(hour) for hour in range(24)],
        "weekday": ["'Monday'", "'Friday'", "'Sunday'"],
        "week": ["10", "11", "12"],
        "is_weekend": ["true", "false"],
    },
]
VALUES = {column: values for subject in SUBJECTS for column, values in subject.items()}


def _popular(chance: random.Random, choices: list[T]) -> T:
    """By Zipf's law."""
    return chance.choices(choices, [1 / rank for rank in range(1, len(choices) + 1)])[0]


class Shape:
    """A query without its constants. Most of its columns are of one subject."""

    def __init__(self, chance: random.Random) -> None:
        subject = _popular(chance, SUBJECTS)
        columns: list[str] = []
        for _ in range(chance.randint(1, 4)):
            column = _popular(chance, list(subject if chance.random() < 0.6 else chance.choice(SUBJECTS)))
            columns += [] if column in columns else [column]
        grouped = chance.randint(1, 2)
        self._groups = columns[:grouped] + (["dt"] if chance.random() < 0.15 else [])
        self._filters = columns[grouped:]
        self._days = chance.choice([1, 7, 7, 30])
        self._counts_visitors = chance.random() < 0.6

    def sql(self, chance: random.Random, visitors: bool) -> str:
        measures = "count(*)" + (", count(DISTINCT visitor_id)" if visitors and self._counts_visitors else "")
        conditions = [f"{column} = {chance.choice(VALUES[column])}" for column in self._filters]
        first = chance.randint(1, 31 - self._days)
        if self._days == 1:
            conditions.append(f"dt = DATE '2025-03-{first:02}'")
        elif self._days < 30:
            conditions.append(
                f"dt BETWEEN DATE '2025-03-{first:02}' AND DATE '2025-03-{first + self._days - 1:02}'"
            )
        groups, where = ", ".join(self._groups), " AND ".join(conditions) or "true"
        return f"SELECT {groups}, {measures} FROM traffic WHERE {where} GROUP BY {groups}"


def generate_queries(visitors: bool, seed: int = 1) -> list[str]:
    """Panels of dashboards, some far more popular than others, among queries that are each made up anew."""
    chance = random.Random(seed)
    panels = [Shape(chance) for _ in range(DASHBOARD_PANELS)]
    shapes = [
        Shape(chance) if chance.random() < AD_HOC_SHARE else _popular(chance, panels) for _ in range(QUERIES)
    ]
    return [shape.sql(chance, visitors) for shape in shapes]


def _json(cubit: Cubit, *arguments: str) -> tuple[Any, float]:
    output, seconds = cubit.run(*arguments, "--format", "json")
    return json.loads(output), seconds


def _report_errors(report: Report, label: str, estimated: list[Any], built: list[Any]) -> None:
    rows = {tuple(cuboid["dimensions"]): cuboid["rows"] for cuboid in built}
    ratios = [
        cuboid["rows"] / rows[key] for cuboid in estimated if (key := tuple(cuboid["dimensions"])) in rows
    ]
    errors = [max(ratio, 1 / ratio) for ratio in ratios]
    report.add(f"  rows {label}: median error", {}, "s", statistics.median(errors), Target(1.1, at_most=True))
    report.add("    the worst", {}, "s", max(errors), Target(2, at_most=True))


def _new_cubit(context: Context, visitors: bool, groups: bool, derived: bool = True) -> Cubit:
    """The cube with or without its distinct count and its groups. Unless `derived`, it stores all 25."""
    definition = read_yaml(context.workload.file("groups/cube.yaml"))
    cube = definition["cubes"][CUBE]
    cube["measures"] = cube["measures"] if visitors else ["COUNT(*)"]
    cube["dimensions"] += [] if derived else cube.pop("derived")
    if not groups:
        del cube["aggregation_groups"], cube["mandatory_only"]
    design = "groups" if groups else "planned" if derived else "stored"
    name = f"{'visitors' if visitors else 'views'}-{design}"
    path = context.scratch / f"{name}.yaml"
    path.write_text(yaml.safe_dump(definition))
    return Cubit(context.program, context.scratch / name, [context.workload.model, path])


def _mean_seconds(cubits: list[Cubit], statements: list[str]) -> list[float]:
    """For each, the mean of every statement's quickest run. They take turns, and each turn is two runs in
    one process, as the first also opens the files."""
    runs: list[list[list[float]]] = [[] for _ in cubits]
    for _ in range(TURNS):
        for cubit, own in zip(cubits, runs, strict=True):
            seconds = [answer.seconds for answer in cubit.answer(statements * 2)]
            own += [seconds[: len(statements)], seconds[len(statements) :]]
    return [statistics.mean(min(times) for times in zip(*own, strict=True)) for own in runs]


def _build_groups(report: Report, cubit: Cubit) -> int:
    """Compares the build with its estimate, and gives its size."""
    estimate, seconds = _json(cubit, "stats", CUBE)
    build = cubit.measure("build")
    built, _ = _json(cubit, "stats", CUBE)
    report.add(f"  Groups: build {built['cuboid_count']} cuboids", {"cubit": build.seconds}, "s", None)
    report.add("  its estimate", {"cubit": estimate["estimate"]["build_seconds"]}, "s", None)
    report.add("  size", {"cubit": built["bytes"]}, "MB", None)
    report.add("  its estimate", {"cubit": estimate["bytes"]}, "MB", estimate["bytes"] / built["bytes"])
    report.add("  the time to estimate", {"cubit": seconds}, "s", None)
    _report_errors(report, "before the build", estimate["cuboids"], built["cuboids"])
    return int(built["bytes"])


def _optimize(report: Report, cubit: Cubit, budget: int) -> None:
    forecast, seconds = _json(cubit, "optimize", CUBE, "--budget", str(budget), "--dry-run")
    report.add("  planning", {"cubit": seconds}, "s", seconds, Target(5, at_most=True))
    cost = cubit.measure("optimize", "--budget", str(budget))
    report.add("  planning and optimizing", {"cubit": cost.seconds}, "s", None)
    planned, _ = _json(cubit, "stats", CUBE)
    label = f"  size of {planned['cuboid_count']} cuboids"
    report.add(label, {"cubit": planned["bytes"]}, "MB", planned["bytes"] / budget, Target(1, at_most=True))
    _report_errors(report, "in the forecast", forecast["added"], planned["cuboids"])


def _compare(context: Context, visitors: bool) -> None:
    report, queries = context.report, generate_queries(visitors)
    seen, unseen = queries[: QUERIES // 2], queries[QUERIES // 2 :]
    report.add("Views and exact visitors" if visitors else "Views alone", {}, "s", None)
    groups = _new_cubit(context, visitors, groups=True)
    budget = _build_groups(report, groups)

    # Without visitors, the base of all 25 would alone take more than the groups do.
    for derived in (True, False) if visitors else (True,):
        cubit = _new_cubit(context, visitors, groups=False, derived=derived)
        label = f"  Planned, {'10 of 25 derived' if derived else 'all 25 stored'}: first build"
        report.add(label, {"cubit": cubit.measure("build").seconds}, "s", None)
        cubit.answer(seen)
        _optimize(report, cubit, budget)
        by_groups, by_plan = _mean_seconds([groups, cubit], unseen)
        report.add("  mean query, on the groups", {"cubit": by_groups}, "ms", None)
        report.add("  mean query, as planned", {"cubit": by_plan}, "ms", by_groups / by_plan, Target(2))
        checked = unseen[:CHECKED_ANSWERS]
        check_answers("cubit", checked, cubit.answer(checked), cubit.answer(checked, raw_rows=True))


def run_planner(context: Context) -> None:
    for visitors in (True, False):
        _compare(context, visitors)
