"""The methods that the paper's Table 1 sets beside LaHME. None finds all that LaHME does.

`gin` and `bpc` ask an oracle. `clrg` and `clnj` take information distances instead.
"""

from lahme_ref.algorithms.baselines.gin_2020 import gin
from lahme_ref.algorithms.baselines.latent_trees import InformationDistances, clnj, clrg
from lahme_ref.algorithms.baselines.pure_clusters import bpc

__all__ = ["InformationDistances", "bpc", "clnj", "clrg", "gin"]
