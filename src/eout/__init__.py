"""From a raw table to a model with a certified out-of-sample error.

The public names are listed in `__init__.pyi`. Each loads on first use, so that a program pays only
for what it calls.
"""

import lazy_loader

__version__ = "1.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
