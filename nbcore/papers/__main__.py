"""Print the verdicts on a paper's claims, with their evidence, from the stored results."""

import argparse
import importlib

_LABELS = ["Claim", "In the paper", "Our published protocol", "Our corrected protocol", "Verdict"]


def main(argv: list[str] | None = None) -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(prog="python -m nbcore.papers", description=__doc__)
    parser.add_argument("study", choices=["imnb", "pso", "tuning"])
    parser.add_argument("claim", type=int, nargs="?", help="its number, from 1; default: all")
    args = parser.parse_args(argv)
    claims = importlib.import_module(f"nbcore.papers.{args.study}").claims().to_numpy()
    if args.claim is not None:
        if not 1 <= args.claim <= len(claims):
            parser.error(f"{args.study} has claims 1 to {len(claims)}; got {args.claim}")
        claims = [claims[args.claim - 1]]
    for claim in claims:
        print(*map("{}: {}".format, _LABELS, claim), sep="\n", end="\n\n")


if __name__ == "__main__":
    main()
