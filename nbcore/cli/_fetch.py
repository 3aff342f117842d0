"""``nbcore fetch``: download the data sets."""

import argparse


def add_parser(commands: argparse._SubParsersAction) -> argparse.ArgumentParser:
    """Add the subcommand."""
    return commands.add_parser(
        "fetch",
        help="download the data sets of both papers, and the other suites",
        description="Download the data sets of both papers and the other suites (26 MB), checked "
        "by SHA-256, into the folder that NBCORE_DATA names, or else into the user's cache "
        "folder. Files that are already there and intact are kept.",
    )


def run(args: argparse.Namespace) -> int:
    """Fill the data folder."""
    from ..datasets import fetch
    from ..datasets._catalog import count_datasets

    folder = fetch()
    print(f"The files of all {count_datasets()} data sets are in {folder}")
    return 0
