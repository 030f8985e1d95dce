"""K-Medoids -> DBSCAN, after He, Zhou, Cheng and Wang.

The K-Medoids silhouette sweep picks k. eps is then searched so that DBSCAN finds about that many
clusters, with a good silhouette and little noise. DBSCAN's noise is anomalous.
"""

from dataclasses import replace

from clustering.methods import dbscan, kmedoids
from clustering.methods.assignment import ClusterAssignment
from clustering.methods.sweep import choose_k
from clustering.settings.method import MethodSettings
from clustering.space.distance_space import DistanceSpace


def cluster_items(space: DistanceSpace, settings: MethodSettings) -> ClusterAssignment:
    k, curve, message = choose_k(space, settings, kmedoids.SOLVER)
    assignment = dbscan.cluster_items(space, settings, target_k=k)
    cluster_count = assignment.labels.max() + 1
    if not message and settings.eps is None and cluster_count != k:
        message = (
            f"k is only a guide here: near k = {k}, DBSCAN finds {cluster_count} dense bundles."
        )
    return replace(assignment, k=k, k_curve=curve, message=message or assignment.message)
