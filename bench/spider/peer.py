"""Prints the seconds that it takes to fetch both queries of each pair on stdin, each on a new connection."""

import json
import sqlite3
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

pairs = json.load(sys.stdin)
started = time.perf_counter()
for pair in pairs:
    uri = Path(pair["database"]).as_uri() + "?immutable=1"
    for sql in pair["gold"], pair["predicted"]:
        with closing(sqlite3.connect(uri, uri=True)) as connection, suppress(sqlite3.Error, sqlite3.Warning):
            connection.execute(sql).fetchall()
print(time.perf_counter() - started)
