"""Draws the race as an SVG bar chart, each job on its own scale."""

from html import escape

from contest import OURS
from results import Figures, lead, spell_ratio, spell_time

COLOURS = {OURS: "#d9480f", "DuckDB": "#495057", "ClickHouse": "#868e96", "Polars": "#c1c7cd"}
PANEL_WIDTH, PANEL_HEIGHT, PANELS_ACROSS = 400, 100, 2
MARGIN, HEADING_HEIGHT, LABEL_WIDTH, LONGEST_BAR, BAR_PITCH = 20, 50, 78, 240, 16


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def panel(title: str, figures: Figures, left: int, top: int) -> list[str]:
    slowest = max(figure.seconds for figure in figures.values())
    marks = [text(left, top + 10, f"{title}: {spell_ratio(lead(figures))}", 'font-weight="bold"')]
    for place, (name, colour) in enumerate(COLOURS.items()):
        seconds = figures[name].seconds
        x, y, width = (
            left + LABEL_WIDTH,
            top + 18 + place * BAR_PITCH,
            LONGEST_BAR * seconds / slowest,
        )
        marks += [
            text(left, y + 10, name),
            f'<rect x="{x}" y="{y}" width="{width:.1f}" height="12" fill="{colour}"/>',
            text(x + width + 5, y + 10, spell_time(seconds)),
        ]
    return marks


def draw(heading: str, jobs: dict[str, Figures]) -> str:
    width = MARGIN + PANELS_ACROSS * PANEL_WIDTH
    height = HEADING_HEIGHT + PANEL_HEIGHT * -(-len(jobs) // PANELS_ACROSS)
    marks = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12" fill="#212529">',
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        text(MARGIN, 30, heading, 'font-size="14"'),
    ]
    for place, (title, figures) in enumerate(jobs.items()):
        row, column = divmod(place, PANELS_ACROSS)
        left, top = MARGIN + column * PANEL_WIDTH, HEADING_HEIGHT + row * PANEL_HEIGHT
        marks += panel(title, figures, left, top)
    return "\n".join([*marks, "</svg>", ""])
