"""Draws leads as an SVG dot plot, on a logarithmic scale."""

import math
from html import escape

WIDTH, LEFT, RIGHT, TOP, ROW = 760, 210, 24, 62, 14
TICKS = (0.5, 1, 2, 4, 8, 16)
COLOURS = ("#999999", "#e69f00", "#0072b2")


def x_of(lead):
    share = math.log(lead / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])
    return round(LEFT + min(max(share, 0), 1) * (WIDTH - LEFT - RIGHT), 1)


def text(x, y, words, anchor="start"):
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def dot(x, y, colour):
    return f'<circle cx="{x}" cy="{y}" r="3.5" fill="{colour}"/>'


def draw(rows):
    """Each row is a label, and its lead by depth of pipeline."""
    bottom = TOP + ROW * len(rows)
    parts = [text(8, 20, "lapse's lead over the better peer")]
    for number, (depth, colour) in enumerate(zip(rows[0][1], COLOURS, strict=True)):
        x = LEFT + 40 + 110 * number
        parts += [dot(x, 16, colour), text(x + 9, 20, f"pipeline {depth}")]
    for tick in TICKS:
        colour = "#333" if tick == 1 else "#ccc"
        parts += [f'<path d="M{x_of(tick)} {TOP - 10}V{bottom}" stroke="{colour}"/>']
        parts += [text(x_of(tick), y, f"{tick:g}x", "middle") for y in (TOP - 15, bottom + 14)]
    for number, (label, leads) in enumerate(rows):
        y = TOP + ROW * number
        parts += [text(LEFT - 10, y + 4, label, "end")]
        parts += [f'<path d="M{LEFT} {y}H{x_of(max(leads.values()))}" stroke="#eee"/>']
        parts += [dot(x_of(lead), y, colour) for lead, colour in zip(leads.values(), COLOURS, strict=True)]
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 24}" width="{WIDTH}"'
            ' font-family="sans-serif" font-size="11">',
            '<rect width="100%" height="100%" fill="white"/>',
            *parts,
            "</svg>\n",
        ]
    )
