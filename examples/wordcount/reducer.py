#!/usr/bin/env python3
"""Add up the counts of each word. Lines arrive sorted by word."""

import sys
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter


def records() -> Iterator[list[str]]:
    for line in sys.stdin:
        # Whatever goes to stderr is kept: see coordinator logs.
        print("reducer got:", line, end="", file=sys.stderr)
        yield line.rstrip("\n").split("\t")


for word, group in groupby(records(), itemgetter(0)):
    print(f"{word}\t{sum(int(count) for _, count in group)}")
