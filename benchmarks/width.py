"""Times each command and Python entry on a usual input, and on one ten times the size.

python -m benchmarks.width [WORD ...]

Words pick the cases whose names hold them. Work that is linear grows about ten times; it exits 1 if any grows
more than twenty. The model is a scripted one, commands run in this process, and each run gets a new input, so
that no cache helps. Times are processor time, the least of three runs. `guided pull` has no input to grow.
"""

import itertools
import sys
from time import process_time

from benchmarks.width_cases import CASES

MOST_GROWTH = 20
_salts = itertools.count(100)


def seconds_for(case, size):
    def once():
        with case(size, f"s{next(_salts)}") as run:
            started = process_time()
            run()
            return process_time() - started

    return min(once() for _ in range(3))


def main(words):
    too_fast = []
    print(f"| {'entry: what grows':52} | usual |      ms | x10, ms | growth |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for name, (case, size) in CASES.items():
        if not words or any(word in name for word in words):
            usual, large = seconds_for(case, size), seconds_for(case, 10 * size)
            print(
                f"| {name:52} | {size:5} | {1e3 * usual:7.1f} | {1e3 * large:7.1f} | {large / usual:6.1f} |",
                flush=True,
            )
            too_fast += [name] * (large > MOST_GROWTH * usual)
    for name in too_fast:
        print(f"grows faster than its input: {name}")
    return int(bool(too_fast))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
