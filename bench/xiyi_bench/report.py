"""Results as a Markdown table and as a chart."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure as Chart

from .setting import Comparison, Figure

TRUSTED_AGREEMENT = 0.98


def speed_up(comparison: Comparison, figure: Figure) -> float:
    ratio = figure.value / comparison.figures[0].value
    return ratio if comparison.unit == "ms" else 1 / ratio


def table(comparisons: list[Comparison]) -> str:
    lines = ["| Job | Engine | Result | xiyi's speed | Same answer |", "|---|---|---|---|---|"]
    for comparison in comparisons:
        for figure in comparison.figures:
            first = figure is comparison.figures[0]
            cells = (
                comparison.title if first else "",
                figure.engine,
                f"{figure.value:,.1f} {comparison.unit}",
                "" if first else f"{speed_up(comparison, figure):.2f}×",
                "" if figure.agreement is None else f"{figure.agreement:.1%}",
            )
            lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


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
