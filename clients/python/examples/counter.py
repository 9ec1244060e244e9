"""Adds to a number in a file, under a lock. Run as many of these at once as you like.

python counter.py FILE TIMES
"""

import sys
from pathlib import Path

import tenure

file, times = Path(sys.argv[1]), int(sys.argv[2])
with tenure.Client() as client:
    for _ in range(times):
        with client.lock("counter") as lock:
            count = int(file.read_text()) if file.exists() else 0
            lock.check()
            file.write_text(str(count + 1))
            print(f"counted {count + 1} with token {lock.token}")
