"""Results as Markdown tables and as a chart."""

from itertools import groupby
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure as Chart

from .setting import Comparison, Figure

TRUSTED_AGREEMENT = 0.98


def speed_up(comparison: Comparison, figure: Figure) -> float:
    first = comparison.figures[0].value
    return figure.value / first if comparison.unit in ("ms", "µs") else first / figure.value


def number(value: float) -> str:
    return f"{value:,.{0 if isinstance(value, int) else 2 if value < 10 else 1}f}"


def columns(comparison: Comparison, figure: Figure) -> dict[str, str]:
    first = figure is comparison.figures[0]
    cells = {
        "Job": comparison.title if first else "",
        "Engine": figure.engine,
        "Result": f"{number(figure.value)} {comparison.unit}",
    }
    if len(comparison.figures) > 1:
        cells["xiyi's speed"] = "" if first else f"{speed_up(comparison, figure):.2f}×"
    if any(each.agreement is not None for each in comparison.figures):
        cells["Same answer"] = "" if figure.agreement is None else f"{figure.agreement:.1%}"
    return cells | {name: number(value) for name, value in figure.details.items()}


def tables(comparisons: list[Comparison]) -> str:
    """Neighbours with the same columns share one."""
    rows = (columns(each, figure) for each in comparisons for figure in each.figures)
    found = []
    for names, group in groupby(rows, key=list):
        lines = [names, ["---"] * len(names), *(row.values() for row in group)]
        found.append("\n".join(f"| {' | '.join(cells)} |" for cells in lines))
    return "\n\n".join(found)


def colour_of(figure: Figure) -> str:
    if figure.engine.startswith("xiyi"):
        return "#c8372d"
    return "#5b6b7c" if (figure.agreement or 0) >= TRUSTED_AGREEMENT else "#c5ccd4"


def draw(comparisons: list[Comparison], caption: str, path: Path) -> None:
    """Of comparisons that have agreements."""
    chart = Chart(figsize=(5.5 * len(comparisons), 3.6), layout="constrained")
    panels = chart.subplots(1, len(comparisons), squeeze=False)[0]
    for axes, comparison in zip(panels, comparisons, strict=True):
        figures = sorted(comparison.figures, key=lambda figure: -figure.value)
        bars = axes.barh(
            [figure.engine for figure in figures],
            [figure.value for figure in figures],
            color=[colour_of(figure) for figure in figures],
        )
        axes.bar_label(bars, [f" {f.value:.0f} ms, {f.agreement:.0%}" for f in figures])
        axes.set(title=comparison.title, xticks=[], xlim=(0, figures[0].value * 1.45))
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    note = f"Percentages are answers equal to fp32's; pale bars keep under {TRUSTED_AGREEMENT:.0%}."
    chart.supxlabel(f"{caption}\n{note}", fontsize="small")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "xiyi"}):
        chart.savefig(path, metadata={"Date": None})
