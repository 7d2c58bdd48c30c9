"""Parse the `text` column of Parquet files on a Ray cluster, a sentence to a row.

python examples/ray_parquet.py SOURCE TARGET WORKERS
"""

import os
import sys

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"

import ray

from twigline import Parser

source, target, workers = sys.argv[1:]
ray.data.read_parquet(source).map_batches(
    Parser,
    fn_constructor_args=["fast"],
    compute=ray.data.ActorPoolStrategy(size=int(workers)),
    batch_size=2048,
    num_cpus=1,
).write_parquet(target)
