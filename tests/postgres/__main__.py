"""Compares swathe with PostgreSQL, on other seeds or more cases than the test does."""

import argparse
import sys

import swathe

from .compare import Comparison
from .engines import Postgres, Swathe
from .server import find_programs, running_server


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=1, help="multiplies the number of cases")
    parser.add_argument("--only", default=".*", help="a pattern for names, such as 'regexp_.*|~'")
    parser.add_argument("--examples", type=int, default=3, help="how many to show for each name")
    parser.add_argument("--engine", default="auto", help="swathe's setting of that name")
    options = parser.parse_args()
    programs = find_programs() or sys.exit("install Debian's postgresql package first")
    with running_server(programs) as server, swathe.connect(engine=options.engine) as connection:
        comparison = Comparison(Postgres(server), Swathe(connection), options.seed)
        report = comparison.run(options.rounds, options.only)
    print(report.describe(options.examples))
    print(f"allowed: {dict(report.allowed.most_common())}")
    problems = sum(map(len, report.problems.values()))
    print(f"{report.cases} cases of {len(report.covered)} names, {problems} other differences")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
