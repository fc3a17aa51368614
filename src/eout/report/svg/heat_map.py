"""A table of shaded cells, such as a confusion matrix, as an SVG file."""

from eout.palette import BLUE, GREY, INK, RED
from eout.report.blocks import Cell, Table
from eout.report.svg.plot import CHARACTER, text
from eout.report.svg.standalone import svg_file

ROW = 20
MARGIN = 8


def heat_map(table: Table, title: str) -> str:
    lines = [
        [one if isinstance(one, Cell) else Cell(one) for one in cells]
        for cells in (table.head, *(row.cells for row in table.rows))
    ]
    parts, x = [text(MARGIN, 14, title, INK, ' font-weight="bold"')], MARGIN
    for column in zip(*lines, strict=True):
        width = round(max(CHARACTER * max(len(cell.text) for cell in column) + 14, 40))
        for i, cell in enumerate(column, 1):
            if cell.shade:
                colour = RED if cell.tone == "bad" else BLUE
                parts.append(
                    f'<rect x="{x}" y="{i * ROW}" width="{width}" height="{ROW}" fill="{colour}" '
                    f'fill-opacity="{cell.shade * 0.45:.2f}"/>'
                )
            ink = GREY if i == 1 or cell.tone == "faint" else INK
            parts.append(
                text(x + width / 2, i * ROW + 13.5, cell.text, ink, ' text-anchor="middle"')
            )
        x += width
    return svg_file(parts, x + MARGIN, (len(lines) + 1) * ROW + MARGIN)
