"""Runs Airflow's Kylin operator for each task in the JSON argument, and prints the results as JSON."""

import inspect
import json
import sys

from airflow.providers.apache.kylin.operators.kylin_cube import KylinCubeOperator
from airflow.providers.common.compat.sdk import AirflowException

inspect.getargspec = inspect.getfullargspec  # kylinpy 2.8.4 calls it, and Python 3.11 removed it.

results = []
for task in json.loads(sys.argv[1]):
    operator = KylinCubeOperator(task_id="task", is_track_job=True, interval=0.05, timeout=60, **task)
    try:
        results.append(operator.execute({}))
    except AirflowException as error:
        results.append(str(error))
print(json.dumps(results))
