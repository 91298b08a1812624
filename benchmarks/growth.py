"""How a recorder's time and memory grow from 100,000 files to a million. It needs 12 GB of disk.

python -m benchmarks.growth
"""

from benchmarks.measuring import Size, Time, in_new_process, scratch_folder, warm_cache
from benchmarks.snapshots import first_snapshot
from benchmarks.source_tree import generate

SIZES = (100_000, 1_000_000)


def measure(files: int) -> tuple[Time, Time, Size]:
    """The first snapshot, that of a later run, and the higher of their peaks."""
    with scratch_folder() as scratch:
        generate(tree := scratch / "tree", files)
        warm_cache([path for path in tree.rglob("*") if path.is_file()])
        first, first_peak = in_new_process(first_snapshot, tree)
        later, later_peak = in_new_process(first_snapshot, tree)
    return first, later, max(first_peak, later_peak)


def main() -> None:
    print("| files | first snapshot | that of a later run | peak memory |\n|---|---|---|---|")
    for files in SIZES:
        print(f"| {files:,} |", *(f"{figure} |" for figure in measure(files)), flush=True)


if __name__ == "__main__":
    main()
