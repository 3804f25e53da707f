"""The pieces of a page. Each takes plain text, and escapes it."""

from collections.abc import Iterable, Sequence
from html import escape

import numpy as np

PAGE_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; background: white;
  max-width: 46rem; margin: 0 auto; padding: 1rem; overflow-wrap: break-word }
h1 { font-size: 1.5rem; line-height: 1.25 }
h2 { font-size: 1.2rem; margin-top: 2rem; border-bottom: 1px solid #ccc }
.table { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; width: 100%; font-size: .875rem }
th, td { padding: .3rem .35rem; border-bottom: 1px solid #ddd; text-align: right }
th:first-child, td:first-child { text-align: left }
figure { margin: 1.5rem 0; break-inside: avoid; font-size: .875rem }
figcaption { color: #444; margin-top: .5rem }
svg { display: block; width: 100%; overflow: visible }
@media (max-width: 30rem) { table { font-size: .75rem } th, td { padding: .3rem .2rem } }
svg text { font-size: 12px }
"""


def number(value: float) -> str:
    """Four significant digits at any scale."""
    if not np.isfinite(value):
        return "n/a"
    if 999.95 <= abs(value) < 1e12:
        return f"{float(f'{value:.4g}'):,.0f}"
    return f"{value:#.4g}" if value else "0"


def interval(low: float, high: float) -> str:
    return "n/a" if np.isnan([low, high]).any() else f"{number(low)} to {number(high)}"


def tag(name: str, text: object) -> str:
    return f"<{name}>{escape(str(text))}</{name}>"


def bullets(items: Iterable[str]) -> str:
    return f"<ul>{''.join(tag('li', item) for item in items)}</ul>"


def grid(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    head = "".join(tag("th", cell) for cell in header)
    body = "".join(f"<tr>{''.join(tag('td', cell) for cell in row)}</tr>" for row in rows)
    return f'<div class="table"><table id="{name}"><tr>{head}</tr>{body}</table></div>'


def page(title: str, parts: Iterable[str]) -> str:
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    head += f"{tag('title', title)}<style>{PAGE_STYLE}</style>"
    body = "\n".join([tag("h1", title), *parts])
    return f'<!DOCTYPE html>\n<html lang="en"><head>{head}</head><body>\n{body}\n</body></html>\n'
