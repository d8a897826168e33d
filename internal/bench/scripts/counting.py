"""Copy the input, and report a counter for every line."""

import sys


def main() -> None:
    for line in sys.stdin:
        sys.stdout.write(line)
        sys.stderr.write("reporter:counter:Bench,LINES,1\n")


main()
