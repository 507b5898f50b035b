"""Print the runs of `python -m benchmarks.peers` as Markdown tables of medians, and draw them."""

import argparse
import json
import statistics
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from benchmarks.peers.engines import ENGINES

MEASURES = ["seconds", "valid", "fields_right", "fields", "passes", "tokens", "peak_megabytes"]
COLUMNS = [
    "weights",
    "engine",
    "seconds",
    "speed",
    "valid",
    "fields right",
    "tokens",
    "passes a token",
    "first token, ms",
    "peak MB",
    "runs",
]


class Task(NamedTuple):
    """Times are comparable only within one task and weight type."""

    workload: str
    split: str
    rows: int
    model: str
    threads: int


def read_runs(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def medians(runs):
    """For each task and weight type, one line of medians for each engine."""
    groups = defaultdict(lambda: defaultdict(list))
    for run in runs:
        task = Task(*(run[name] for name in Task._fields))
        groups[task, run["weights"]][run["engine"], run["variant"]].append(run)
    order = list(ENGINES)
    summary = defaultdict(dict)
    for (task, weights), by_engine in groups.items():
        lines = [_line(by_engine[key]) for key in sorted(by_engine, key=lambda key: order.index(key[0]))]
        summary[task][weights] = [line | {"speed": _speed(line, lines)} for line in lines]
    return summary


def _line(runs):
    first_tokens = [run["first_token_seconds"] for run in runs if run["first_token_seconds"] is not None]
    return {
        "engine": ENGINES[runs[0]["engine"]],
        "name": f"{runs[0]['engine']} {runs[0]['variant']}".strip(),
        "runs": len(runs),
        "first_token_seconds": statistics.median(first_tokens) if first_tokens else None,
        **{name: statistics.median(run[name] for run in runs) for name in MEASURES},
    }


def _speed(line, lines):
    """As a multiple of the fastest peer with as many requests at once."""
    peers = [peer for peer in lines if not peer["engine"].is_ours]
    times = [peer["seconds"] for peer in peers if peer["engine"].slots == line["engine"].slots]
    return min(times) / line["seconds"] if times else None


def table(runs):
    text = []
    for task, by_weights in medians(runs).items():
        split = "" if task.split == "all" else f"{task.split} "
        text += [f"**{task.workload}**: {task.rows} {split}prompts, {task.model}, {task.threads} threads", ""]
        cells = [COLUMNS, ["---"] * 2 + ["---:"] * (len(COLUMNS) - 2)]
        cells += [[weights, *_cells(line)] for weights, lines in by_weights.items() for line in lines]
        text += [f"| {' | '.join(row)} |" for row in cells] + [""]
    return "\n".join([*text, "Speed is a multiple of the fastest peer's, with as many requests at once."])


def _cells(line):
    first_token = line["first_token_seconds"]
    return [
        line["name"],
        f"{line['seconds']:.1f}",
        f"{line['speed']:.2f}" if line["speed"] else "-",
        f"{line['valid']:g}",
        f"{line['fields_right']:g}/{line['fields']:g}" if line["fields"] else "-",
        f"{line['tokens']:.0f}",
        f"{line['passes'] / line['tokens']:.2f}" if line["tokens"] else "-",
        "-" if first_token is None else f"{1000 * first_token:.0f}",
        f"{line['peak_megabytes']:.0f}",
        str(line["runs"]),
    ]


def draw(runs, path):
    """A panel of bars for each task and weight type."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    panels = [
        (f"{task.workload}, {weights}, {task.rows} prompts", lines)
        for task, by_weights in medians(runs).items()
        for weights, lines in by_weights.items()
    ]
    columns = min(2, len(panels))
    rows = -(-len(panels) // columns)
    height = 0.9 + 0.23 * max(len(lines) for _, lines in panels)
    figure = Figure(figsize=(4.8 * columns, height * rows), layout="constrained")
    for place, (title, lines) in enumerate(panels, 1):
        _draw_panel(figure.add_subplot(rows, columns, place), title, lines)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "guided"}):  # small, and the same each time
        figure.savefig(path, metadata={"Date": None})


def _draw_panel(axes, title, lines):
    places = [index + 0.6 * (line["engine"].slots > 1) for index, line in enumerate(lines)]
    colours = ["#1f6feb" if line["engine"].is_ours else "#9aa4b0" for line in lines]
    bars = axes.barh(places, [line["seconds"] for line in lines], color=colours)
    axes.bar_label(bars, fmt="%.1f", padding=3, fontsize=9)
    axes.set_yticks(places, [line["name"] for line in lines], fontsize=9)
    axes.invert_yaxis()
    axes.margins(x=0.12)
    axes.set_title(title, loc="left", fontsize=10)
    axes.set_xlabel("seconds (less is better)", fontsize=9)
    axes.spines[["top", "right"]].set_visible(False)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers.report", description=__doc__)
    parser.add_argument("runs", type=Path, help="the JSON Lines file of runs")
    parser.add_argument("--chart", type=Path, help="an SVG file to write (needs matplotlib)")
    parser.add_argument("--workloads", nargs="+", help="only these")
    arguments = parser.parse_args()
    runs = read_runs(arguments.runs)
    runs = [run for run in runs if not arguments.workloads or run["workload"] in arguments.workloads]
    if not runs:
        parser.error("there are no such runs")
    print(table(runs))
    if arguments.chart:
        draw(runs, arguments.chart)


if __name__ == "__main__":
    main()
