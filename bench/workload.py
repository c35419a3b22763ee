"""A folder of bench/workloads, with its generated data."""

import contextlib
import shutil
import subprocess
import sys
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import duckdb
import yaml

WORKLOADS = Path(__file__).parent / "workloads"

Cuboid = tuple[str, ...]


def read_yaml(path: Path) -> Any:
    return yaml.safe_load(path.read_text())


@dataclass(frozen=True)
class Cube:
    """What a cube.yaml asks for, so that the peers can build the same."""

    measures: list[str]
    cuboids: list[Cuboid]  # The largest first.

    @staticmethod
    def read(path: Path) -> "Cube":
        (cube,) = read_yaml(path)["cubes"].values()
        cuboids = [tuple(cuboid) for cuboid in cube["cuboids"]]
        for group in cube.get("aggregation_groups", []):
            cuboids.append(tuple(cube["dimensions"]))
            for size in range(1, len(group["includes"]) + 1):
                cuboids += combinations(group["includes"], size)
        return Cube(cube["measures"], sorted(dict.fromkeys(cuboids), key=len, reverse=True))


@dataclass(frozen=True)
class Workload:
    name: str
    scale: float
    data: Path

    @staticmethod
    def prepare(name: str, scale: float, data_root: Path) -> "Workload":
        """Generates the data unless `data_root` has it already."""
        workload = Workload(name, scale, data_root / f"{name}{scale:g}")
        if not workload.data.exists():
            partial = workload.data.with_name(workload.data.name + "-partial")
            partial.mkdir(parents=True, exist_ok=True)
            workload._generate(partial)
            partial.rename(workload.data)
        shutil.copyfile(workload.file("model.yaml"), workload.model)
        return workload

    def _generate(self, folder: Path) -> None:
        if self.name == "tpch":
            generator = Path(sys.executable).with_name("tpchgen-cli")
            subprocess.run([generator, "parquet", "-q", "-s", str(self.scale), "-o", folder], check=True)
            return
        with contextlib.chdir(folder), duckdb.connect() as connection:
            connection.execute(f"SET enable_progress_bar = false; SET VARIABLE scale = {self.scale}")
            connection.execute(self.file("generate.sql").read_text())

    def file(self, relative: str) -> Path:
        return WORKLOADS / self.name / relative

    @property
    def model(self) -> Path:
        return self.data / "model.yaml"

    def tables(self) -> dict[str, Path]:
        return {name: self.data / table["path"] for name, table in read_yaml(self.model)["tables"].items()}

    def star(self) -> str:
        """The model's fact table and joins, as a FROM clause."""
        (model,) = read_yaml(self.model)["models"].values()
        joins = [f"{join['type']} JOIN {join['table']} ON {join['condition']}" for join in model["joins"]]
        return " ".join([model["fact"], *joins])
