"""The colours of every chart."""

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE = "#0072b2"
RED = "#d55e00"
GREEN = "#009e73"
ORANGE = "#e69f00"
PURPLE = "#cc79a7"
SKY = "#56b4e9"
PALETTE = (BLUE, RED, GREEN, ORANGE, PURPLE, SKY)
INK = "#222222"
GREY = "#767676"
FAINT = "#e6e6e6"
