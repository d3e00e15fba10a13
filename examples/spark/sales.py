"""Sums cents by city in a CSV with multi-line cells, in parallel on Spark.

The plan is the RDD. Each task pipes its splits through the job, and Spark adds up the parts.
usage: spark-submit examples/spark/sales.py ORDERS.csv [SPLIT_SIZE]
Every node needs Node, this package and the input at the same paths.
"""
import json
import shlex
import shutil
import subprocess
import sys
from operator import add
from pathlib import Path

from pyspark.sql import SparkSession

EXAMPLES = Path(__file__).resolve().parent.parent
INPUTFORMAT = [shutil.which("node"), str(EXAMPLES.parent / "bin" / "inputformat.js")]

path = sys.argv[1]
size = sys.argv[2] if len(sys.argv) > 2 else "64M"
splits = subprocess.check_output([*INPUTFORMAT, "plan", path, "--max-size", size, "--json"], text=True).splitlines()
run = shlex.join([*INPUTFORMAT, "run", str(EXAMPLES / "sales.job.ts"), "--splits", "-", "--workers", "1"])

spark = SparkSession.builder.appName("sales").config("spark.sql.files.maxPartitionBytes", size).getOrCreate()
sums = (
    spark.sparkContext.parallelize(splits, len(splits))
    .pipe(run, checkCode=True)  # without checkCode, a failed split would just be missing
    .map(json.loads)
    .map(lambda line: (line["key"], line["value"]))
    .reduceByKey(add, 1)
    .collectAsMap()
)

# Spark's own reader cannot cut a file once cells may span lines.
own = spark.read.csv(Path(path).resolve().as_uri(), header=True, multiLine=True, escape='"')
print(json.dumps({"cents": sums, "tasks": len(splits), "tasksOfSparksOwnReader": own.rdd.getNumPartitions()}))
spark.stop()
