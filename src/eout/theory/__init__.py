"""Learning theory that runs: bounds, hypothesis sets, separability, simulations and pictures.

The public names are listed in `__init__.pyi`. Each loads on first use, so that the bounds cost no
more to import than the standard library.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
