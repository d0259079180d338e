"""The small network that turns evidence and scores into calibrated probabilities.

It corrects the first guess at each shortlisted candidate and at each opinion's bulk, by a factor
`exp(correction)`. With no training every correction is 0.
"""

from semwire.inference.network import Tensor, Weights, relu, take


def corrections(
    weights: Weights, features: Tensor, owners: Tensor, query_features: Tensor, roles: Tensor
) -> tuple[Tensor, Tensor]:
    """Return the corrections to the (candidates,) and to the (queries, opinions) bulks.

    `roles` has each query's row in `weights["roles"]`, whose last row, for a relation that came
    after training, is 0.
    """
    setting = query_features @ weights["query"] + weights["query_bias"]
    setting = relu(setting + take(weights["roles"], roles))
    hidden = features @ weights["first"]
    hidden += take(setting @ weights["setting"] + weights["first_bias"], owners)
    hidden = relu(relu(hidden) @ weights["second"] + weights["second_bias"])
    candidates = hidden @ weights["last"] + features @ weights["direct"]
    bulks = setting @ weights["bulk"] + weights["bulk_bias"]
    return candidates.clip(-30, 30), bulks.clip(-30, 30)
