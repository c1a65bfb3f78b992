"""Run each benchmark in a process of its own, and print one Markdown table."""

import importlib
import os
import platform
import sys
from importlib import metadata

from benchmarks.measuring import Figure, in_new_process

NAMES = ("predict", "gene_meme", "cascade", "startup", "query", "scale", "replacement", "knowledge", "bif", "decisions")
PACKAGES = ("numpy", "numba", "pandas", "pgmpy", "pyagrum", "mesa", "cynetdiff")


def main(names: list[str]) -> None:
    if unknown := set(names).difference(NAMES):
        sys.exit(f"unknown benchmark {unknown.pop()}; choose from {', '.join(NAMES)}")
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in PACKAGES)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, {versions}\n")
    print("| job | bnsoc | peer | result | target | met |\n|---|---|---|---|---|---|")
    for name in names or NAMES:
        figures: list[Figure] = in_new_process(importlib.import_module(f"benchmarks.{name}").measure)
        for figure in figures:
            met = "" if figure.met is None else "yes" if figure.met else "**no**"
            print("| " + " | ".join([*figure[:5], met]) + " |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
