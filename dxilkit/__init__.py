"""Read Direct3D shader binaries, with no compiler installed."""

import lazy_loader

__version__ = "0.1.0"
# The stub lists the public names. Each is imported on first use, so that a command pays only for what it runs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
