"""The kinds of evidence that test rows give, each with its own way to a confidence limit."""

from eout.measures.evidence.base import Evidence, Forecastable, Side, finite
from eout.measures.evidence.mean import BoundedMean
from eout.measures.evidence.quantile import Quantile
from eout.measures.evidence.rate import GroupedRate, Rate, rate
from eout.measures.evidence.rates import MeanOfRates, largest_gap_upper

__all__ = [
    "BoundedMean",
    "Evidence",
    "Forecastable",
    "GroupedRate",
    "MeanOfRates",
    "Quantile",
    "Rate",
    "Side",
    "finite",
    "largest_gap_upper",
    "rate",
]
