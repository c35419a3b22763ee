"""Spark SQL building cuboids, each from its smallest parent, as Parquet. spark-submit runs it with a plan."""

import json
import sys
from pathlib import Path

from pyspark.sql import SparkSession


def main() -> None:
    plan = json.loads(Path(sys.argv[1]).read_text())
    session = SparkSession.builder.getOrCreate()
    for name, path in plan["tables"].items():
        session.read.parquet(path).createOrReplaceTempView(name)
    built: list[tuple[int, str, set[str]]] = []  # Sizes on disk, which spare it a job to count the cells.
    for index, cuboid in enumerate(plan["cuboids"]):
        parents = [parent for parent in built if set(cuboid) <= parent[2]]
        totals = [f"sum(m{i})" for i in range(len(plan["measures"]))] if parents else plan["measures"]
        values = ", ".join([*cuboid, *(f"{total} AS m{i}" for i, total in enumerate(totals))])
        group_by = f" GROUP BY {', '.join(cuboid)}" if cuboid else ""
        cells = session.sql(f"SELECT {values} FROM {min(parents)[1] if parents else plan['star']}{group_by}")
        name = f"cuboid_{index}"
        folder = Path(plan["folder"], name)
        cells.write.parquet(str(folder))
        session.read.schema(cells.schema).parquet(str(folder)).createOrReplaceTempView(name)
        built.append((sum(file.stat().st_size for file in folder.iterdir()), name, set(cuboid)))
    session.stop()


if __name__ == "__main__":
    main()
