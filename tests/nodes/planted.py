"""A folder of nodes in three classes, with weak features and groups that keep to one class."""

import numpy as np
from scipy import sparse


def write_nodes(folder, nodes=300, features=60):
    rng = np.random.default_rng(0)
    labels = np.arange(nodes) % 3
    is_typical = np.arange(features) % 3 == labels[:, None]
    present = rng.random((nodes, features), np.float32) < np.where(is_typical, 0.2, 0.08)
    sparse.save_npz(folder / "features.npz", sparse.csr_array(present), compressed=False)
    (folder / "labels.txt").write_text("".join(f"class {label}\n" for label in labels))
    groups = 3 * rng.integers(nodes // 3, size=(nodes, 4)) + labels[:, None]
    np.savetxt(folder / "groups.txt", groups, fmt="%d")
    return folder
