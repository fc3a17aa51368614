"""Animated GIFs, one redrawn figure a frame."""

import os
from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from eout.files import replacing
from eout.theory.charts.style import picture_format

FRAME_MILLISECONDS = 400
LAST_FRAME_MILLISECONDS = 3000


def save_gif(
    figure: Figure, draw: Callable[[int], None], steps: Sequence[int], path: str | os.PathLike[str]
) -> None:
    """Write a looping GIF of `draw(step)` on the figure's cleared panels, whole or not at all."""
    picture_format(path, ["gif"])
    canvas = FigureCanvasAgg(figure)
    frames = []
    for step in steps:
        for axis in figure.axes:
            axis.clear()
        draw(step)
        canvas.draw()  # type: ignore[no-untyped-call]
        figure.set_layout_engine("none")  # so that the panels keep still
        pixels = np.asarray(canvas.buffer_rgba())  # type: ignore[no-untyped-call]
        # The commonest colours would leave too few for thin lines and small marks.
        frame = Image.fromarray(pixels[..., :3])
        frames.append(frame.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE))
    pauses = [FRAME_MILLISECONDS] * (len(frames) - 1) + [LAST_FRAME_MILLISECONDS]
    with replacing(path) as draft:
        frames[0].save(
            draft, "GIF", save_all=True, append_images=frames[1:], duration=pauses, loop=0
        )
