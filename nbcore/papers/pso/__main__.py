"""Run the experiments of :func:`nbcore.papers.pso.experiment`, and write a CSV file for each."""

import argparse
from pathlib import Path

from ..._support.output import check_folder, printing_backups, writing_folder
from ...datasets._export import spreadsheet
from ._experiments import EXPERIMENTS, experiment

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m nbcore.papers.pso", description=__doc__)
    parser.add_argument("names", nargs="+", choices=list(EXPERIMENTS))
    parser.add_argument("--suite", choices=["starter", "full"], default="starter")
    parser.add_argument("--out", type=Path, default=Path("out", "pso_experiments"), metavar="DIR")
    parser.add_argument("-j", "--jobs", type=int, default=-1, metavar="N")
    args = parser.parse_args()
    try:
        check_folder(args.out)
        for name in args.names:
            rows = experiment(name, args.suite, n_jobs=args.jobs)
            with printing_backups(), writing_folder(args.out, f"pso experiment {name}") as stage:
                (stage / f"{name}.csv").write_bytes(spreadsheet(rows))
            print(f"Wrote {args.out / name}.csv")
    except (ValueError, OSError) as error:
        parser.error(str(error))
