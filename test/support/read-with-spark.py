"""Prints the schema and the rows that Spark reads from each of some Parquet paths, as a line of JSON."""
import json
import sys

from pyspark.sql import SparkSession

spark = SparkSession.builder.config("spark.sql.session.timeZone", "UTC").getOrCreate()
for path in sys.argv[1:]:
    table = spark.read.parquet(path)
    options = "map('ignoreNullFields', 'false', 'timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS')"
    rows = [row[0] for row in table.selectExpr(f"to_json(struct(*), {options})").collect()]
    print(json.dumps({"schema": table.schema.simpleString(), "rows": sorted(rows)}))
