"""FindOneFactorClusters and FindTwoFactorClusters: clusters from covariances alone."""

from lahme_ref.algorithms.factor_clusters.algorithm import find_factor_clusters, fofc, ftfc

__all__ = ["find_factor_clusters", "fofc", "ftfc"]
