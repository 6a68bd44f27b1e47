"""Where `__init__.pyi` finds these two records."""

from dxilkit.compare.pairs import Move as Move
from dxilkit.compare.pairs import Total as Total
