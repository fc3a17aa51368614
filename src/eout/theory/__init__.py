"""Learning theory that runs: bounds, hypothesis sets, separability, simulations and pictures.

Names load on first use, so that the bounds cost no more to import than the standard library.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eout.theory.bounds import bounding_function as bounding_function
    from eout.theory.bounds import devroye_penalty as devroye_penalty
    from eout.theory.bounds import finite_penalty as finite_penalty
    from eout.theory.bounds import finite_sample_size as finite_sample_size
    from eout.theory.bounds import hoeffding as hoeffding
    from eout.theory.bounds import log_growth_bound as log_growth_bound
    from eout.theory.bounds import log_hoeffding as log_hoeffding
    from eout.theory.bounds import log_vc_bound as log_vc_bound
    from eout.theory.bounds import parrondo_penalty as parrondo_penalty
    from eout.theory.bounds import rademacher_penalty as rademacher_penalty
    from eout.theory.bounds import vc_bound as vc_bound
    from eout.theory.bounds import vc_interval as vc_interval
    from eout.theory.bounds import vc_penalty as vc_penalty
    from eout.theory.bounds import vc_sample_size as vc_sample_size
    from eout.theory.coins import CoinSimulation as CoinSimulation
    from eout.theory.coins import simulate_coins as simulate_coins
    from eout.theory.custom import CustomSet as CustomSet
    from eout.theory.custom import FiniteSet as FiniteSet
    from eout.theory.custom import Witness as Witness
    from eout.theory.decomposition import BiasVarianceSimulation as BiasVarianceSimulation
    from eout.theory.decomposition import simulate_bias_variance as simulate_bias_variance
    from eout.theory.gap import GapSimulation as GapSimulation
    from eout.theory.gap import simulate_gap as simulate_gap
    from eout.theory.hypothesis_set import Bounds as Bounds
    from eout.theory.hypothesis_set import HypothesisSet as HypothesisSet
    from eout.theory.pictures import animate_pla as animate_pla
    from eout.theory.pictures import plot_bias_variance as plot_bias_variance
    from eout.theory.pictures import plot_coins as plot_coins
    from eout.theory.pictures import plot_dichotomies as plot_dichotomies
    from eout.theory.pictures import plot_gap as plot_gap
    from eout.theory.pictures import plot_growth as plot_growth
    from eout.theory.pictures import plot_penalties as plot_penalties
    from eout.theory.pictures import plot_pla as plot_pla
    from eout.theory.pictures import plot_pla_errors as plot_pla_errors
    from eout.theory.pictures import plot_risk as plot_risk
    from eout.theory.pictures import plot_separability as plot_separability
    from eout.theory.pla import Runs as Runs
    from eout.theory.pla import run_pla as run_pla
    from eout.theory.risk import RiskCurve as RiskCurve
    from eout.theory.risk import polynomial_risk as polynomial_risk
    from eout.theory.risk import structural_risk as structural_risk
    from eout.theory.separation import Separability as Separability
    from eout.theory.separation import separability as separability
    from eout.theory.shapes import ConvexSets as ConvexSets
    from eout.theory.shapes import Perceptrons as Perceptrons
    from eout.theory.thresholds import PositiveIntervals as PositiveIntervals
    from eout.theory.thresholds import PositiveRays as PositiveRays
    from eout.theory.thresholds import Rectangles as Rectangles
    from eout.theory.thresholds import Stumps as Stumps

_HOMES = {
    "bounding_function": "bounds",
    "devroye_penalty": "bounds",
    "finite_penalty": "bounds",
    "finite_sample_size": "bounds",
    "hoeffding": "bounds",
    "log_growth_bound": "bounds",
    "log_hoeffding": "bounds",
    "log_vc_bound": "bounds",
    "parrondo_penalty": "bounds",
    "rademacher_penalty": "bounds",
    "vc_bound": "bounds",
    "vc_interval": "bounds",
    "vc_penalty": "bounds",
    "vc_sample_size": "bounds",
    "CoinSimulation": "coins",
    "simulate_coins": "coins",
    "CustomSet": "custom",
    "FiniteSet": "custom",
    "Witness": "custom",
    "BiasVarianceSimulation": "decomposition",
    "simulate_bias_variance": "decomposition",
    "GapSimulation": "gap",
    "simulate_gap": "gap",
    "Bounds": "hypothesis_set",
    "HypothesisSet": "hypothesis_set",
    "animate_pla": "pictures",
    "plot_bias_variance": "pictures",
    "plot_coins": "pictures",
    "plot_dichotomies": "pictures",
    "plot_gap": "pictures",
    "plot_growth": "pictures",
    "plot_penalties": "pictures",
    "plot_pla": "pictures",
    "plot_pla_errors": "pictures",
    "plot_risk": "pictures",
    "plot_separability": "pictures",
    "Runs": "pla",
    "run_pla": "pla",
    "RiskCurve": "risk",
    "polynomial_risk": "risk",
    "structural_risk": "risk",
    "Separability": "separation",
    "separability": "separation",
    "ConvexSets": "shapes",
    "Perceptrons": "shapes",
    "PositiveIntervals": "thresholds",
    "PositiveRays": "thresholds",
    "Rectangles": "thresholds",
    "Stumps": "thresholds",
}
__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'eout.theory' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"eout.theory.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(__all__)
