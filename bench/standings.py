"""Where swathe stands in each suite and source: beside the fastest peer, and beside DuckDB."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from .measure import Measurement
from .report import FIRST, WARM, Metric, format_table, ratios

LEGEND = (
    "Figures are swathe's speed over a peer's, as geometric means over the queries that both "
    "answer rightly. The fastest peer is the one with the lowest such mean, among those that "
    "answer most of the suite. DuckDB's time for a query is that of its faster set-up."
)


@dataclass(frozen=True)
class Standing:
    suite: str
    ours: Measurement
    peers: list[Measurement]
    """At least one. Each has answered most queries."""

    @property
    def source(self) -> str:
        return "command line" if _is_command(self.ours) else self.ours.source

    @property
    def failures(self) -> int:
        return sum(bool(timing.problem) for timing in self.ours.queries.values())

    def fastest_peer(self, metric: Metric) -> tuple[str, dict[str, float]]:
        """Its name, and its time over ours for each query."""
        each = {peer.engine: ratios(peer, self.ours, metric) for peer in self.peers}
        return min(each.items(), key=lambda item: geometric_mean(item[1].values()))

    def lowest_ratios(self, prefix: str = "") -> dict[str, float]:
        """For each query, the least warm time over ours among the peers whose names start so."""
        lowest: dict[str, float] = {}
        for peer in (peer for peer in self.peers if peer.engine.startswith(prefix)):
            for name, ratio in ratios(peer, self.ours, WARM).items():
                lowest[name] = min(ratio, lowest.get(name, ratio))
        return lowest


def _is_command(run: Measurement) -> bool:
    return run.engine.endswith("-cli")


def standings_of(suites: Mapping[str, Sequence[Measurement]]) -> Iterator[Standing]:
    """Takes each suite's runs by its label, and uses those with the most threads."""
    for label, every_run in suites.items():
        threads = max((run.threads for run in every_run), default=0)
        runs = [run for run in every_run if run.threads == threads]
        for ours in (run for run in runs if run.engine in ("swathe", "swathe-cli")):
            peers = [
                run
                for run in runs
                if (run.source, _is_command(run)) == (ours.source, _is_command(ours))
                and not run.engine.startswith("swathe")
                and 2 * len(ratios(run, ours, WARM)) > len(ours.queries)
            ]
            if peers:
                yield Standing(label, ours, peers)


def _cells(standing: Standing) -> dict[str, str]:
    def over_fastest(metric: Metric) -> str:
        peer, each = standing.fastest_peer(metric)
        return f"{geometric_mean(each.values()):.2f}x {peer}"

    duckdb, queries = standing.lowest_ratios("duckdb"), len(standing.ours.queries)
    worst = min(duckdb, key=duckdb.__getitem__, default=None)
    return {
        "Suite": standing.suite,
        "Source": standing.source,
        "Right answers": f"{queries - standing.failures} of {queries}",
        "Fastest peer, warm": over_fastest(WARM),
        "Fastest peer, first run": over_fastest(FIRST),
        "Each query's fastest peer": f"{geometric_mean(standing.lowest_ratios().values()):.2f}x",
        "DuckDB": f"{geometric_mean(duckdb.values()):.2f}x" if duckdb else "-",
        "Lowest over DuckDB": f"{duckdb[worst]:.2f}x {worst}" if worst else "-",
    }


def render(standings: Sequence[Standing]) -> str:
    rows = [_cells(standing) for standing in standings]
    if not rows:
        return ""
    table = format_table([list(rows[0]), *(list(row.values()) for row in rows)])
    return f"# Summary\n\n{LEGEND}\n\n{table}\n"
