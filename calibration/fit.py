"""Fits the prices in dxilkit/data to a GPU compiler's figures, and says how well they hold for projects left out.

    python calibration/fit.py [--write] FOLDER...

Each folder has a `gpu.jsonl`, and each of its subfolders is a project. docs/cost.md gives the method.
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dxilkit import data
from dxilkit.data.operations import opcodes
from dxilkit.native import analyse, decoder_setup

# Each column of the tables, with the figure that it is fitted to and the field of a charge that it multiplies.
PRICES = {"insts": ("instructions", "copies"), "cycles": ("inverse_throughput", "runs")}
REGISTERS = {"est_live": "presched_vgprs", "est_vgprs": "vgprs"}
FULL_PROJECT = 60  # shaders. A project with more has no more weight, since most of them are permutations
TYPICAL_ERROR = 0.08  # a shader that is further off than this pulls less and less
SPREAD = 0.25  # how far a price is expected to be from its prior, as a logarithm
SMALL = 100  # instructions. Shaders up to this size are fitted with less weight, and not judged


class Sample(NamedTuple):
    project: str
    figures: dict  # the compiler's
    row: tuple  # dxilkit's
    amounts: dict  # for each column, how much of each group of operations the native passes charge


def read_priors():
    """Groups of operations that share a price, and what the instruction set suggests for each."""
    _, *rows = (line.split("\t") for line in Path(__file__).with_name("priors.tsv").read_text().splitlines())
    priors = {column: np.array([float(row[place]) for row in rows]) for place, column in enumerate(PRICES)}
    return [row[-1].split(",") for row in rows], priors


def read_samples(folders, groups):
    numbers = {name: number for number, names in enumerate(groups) for name in names}
    for folder in folders:
        for figures in map(json.loads, (folder / "gpu.jsonl").read_text().splitlines()):
            batch = analyse([(folder / figures["file"]).read_bytes()], "charges")
            row, charges = batch.rows("costs")[0], batch.tables["charges"]
            if row.reason:
                print(f"{figures['file']} has no estimate, and is left out")
                continue
            charges = charges[charges["price"] != opcodes("llvm")["call"]]  # these repeat a callee's
            prices, places = np.unique(charges["price"], return_inverse=True)
            group = np.array([numbers[decoder_setup().priced[price].name] for price in prices.tolist()])[places]
            amounts = {column: np.bincount(group, charges[field], len(groups)) for column, (_, field) in PRICES.items()}
            yield Sample("/".join([folder.name, *Path(figures["file"]).parts[:-1][:1]]), figures, row, amounts)


def is_comparable(sample, column):
    """The compiler guesses at trips that dxilkit knows."""
    return column != "cycles" or not sample.row.loop_count


def fit(samples, column, prior):
    """Gauss-Newton steps on the logarithms of the prices, with a Cauchy loss on the logarithm of each ratio."""
    samples = [sample for sample in samples if is_comparable(sample, column)]
    weights = np.array([1 if sample.figures["insts"] > SMALL else 0.25 for sample in samples])
    sizes = Counter(sample.project for sample in samples)
    weights *= [min(1, FULL_PROJECT / sizes[sample.project]) for sample in samples]
    amounts = np.array([sample.amounts[column] for sample in samples])
    wanted = np.array([max(sample.figures[PRICES[column][0]], 1) for sample in samples])
    shifts = np.zeros(len(prior))
    for _ in range(100):
        parts = amounts * prior * np.exp(shifts)
        errors, slopes = np.log(parts.sum(1) / wanted), parts / parts.sum(1, keepdims=True)
        pulls = slopes.T * weights / (TYPICAL_ERROR**2 + errors**2)
        curvature = pulls @ slopes + np.eye(len(prior)) / SPREAD**2
        shifts -= 0.5 * np.linalg.solve(curvature, pulls @ errors + shifts / SPREAD**2)
    return np.round(prior * np.exp(shifts), 2)


def left_out(samples, column, prior):
    """Each sample's estimate, from prices that were fitted without its project."""
    projects = {sample.project for sample in samples}
    prices = {name: fit([one for one in samples if one.project != name], column, prior) for name in projects}
    return [sample.amounts[column] @ prices[sample.project] for sample in samples]


def ranks(values):
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - counts / 2)[places]


def score(pairs):
    if len(pairs) < 3:
        return "-"
    got, wanted = np.array(pairs, float).T
    median, tail = np.percentile(abs(got - wanted) / wanted, [50, 90])
    return f"{np.corrcoef(ranks(got), ranks(wanted))[0, 1]:.2f}, {median:.0%}, {tail:.0%}"


def judge(samples, priors):
    """Print a Markdown table of rank correlation, and median and 90th-percentile error."""
    columns = {f"est_{name}": (left_out(samples, name, priors[name]), PRICES[name][0]) for name in PRICES}
    columns |= {name: ([getattr(one.row, name) for one in samples], truth) for name, truth in REGISTERS.items()}
    print("| Left out | Shaders | " + " | ".join(f"`{name}`" for name in columns) + " |")
    projects = Counter(sample.project for sample in samples if sample.figures["insts"] > SMALL)
    folders = dict.fromkeys(project.partition("/")[0] for project in projects)
    for name in dict.fromkeys([*folders, *(project for project, count in projects.items() if count >= 20)]):
        chosen = [
            place
            for place, sample in enumerate(samples)
            if f"{sample.project}/".startswith(f"{name}/") and sample.figures["insts"] > SMALL
        ]
        cells = [
            score([(got[at], samples[at].figures[truth]) for at in chosen if is_comparable(samples[at], column[4:])])
            for column, (got, truth) in columns.items()
        ]
        print(f"| {name} | {len(chosen)} | {' | '.join(cells)} |")


def write_prices(groups, prices):
    """The prices are the last columns of each table."""
    cells = {
        name: [f"{prices[column][at]:g}" for column in PRICES] for at, names in enumerate(groups) for name in names
    }
    for table in ("llvm", "dxil", "machine"):
        path = Path(data.__file__).with_name(f"{table}_ops.tsv")
        rows = [line.split("\t") for line in path.read_text().splitlines()]
        rows = [row[: len(rows[0]) - len(PRICES)] + cells[row[1]] if row[1] in cells else row for row in rows]
        path.write_text("".join("\t".join(row) + "\n" for row in rows), newline="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--write", action="store_true", help="put the prices, fitted to all folders, into the tables")
    args = parser.parse_args()
    groups, priors = read_priors()
    samples = list(read_samples([folder.resolve() for folder in args.folders], groups))
    judge(samples, priors)
    if args.write:
        write_prices(groups, {column: fit(samples, column, priors[column]) for column in PRICES})


if __name__ == "__main__":
    main()
