"""Ask the aggregate reducer to count each word of the input."""

import sys


def main() -> None:
    write = sys.stdout.write
    for line in sys.stdin:
        for word in line.split():
            write(f"LongValueSum:{word}\t1\n")


main()
