"""Add up the counts of each word. Lines arrive sorted by word."""

import sys


def main() -> None:
    current, total = "", 0
    for line in sys.stdin:
        word, count = line.split("\t")
        if word != current:
            if current:
                sys.stdout.write(f"{current}\t{total}\n")
            current, total = word, 0
        total += int(count)
    if current:
        sys.stdout.write(f"{current}\t{total}\n")


main()
