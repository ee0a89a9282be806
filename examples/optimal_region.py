"""The best region of each family for loans that turn bad near a diagonal."""

import numpy as np
import pandas as pd

from incomplete.regions import optimal_range, optimal_region

rng = np.random.default_rng(0)
X = pd.DataFrame({"age": rng.integers(20, 70, 5000), "balance": rng.integers(0, 1000, 5000)})
off_diagonal = (X.age - 20) / 50 - X.balance / 1000
late = (rng.random(len(X)) < 0.9 - 2 * off_diagonal.abs()).rename("late")

print("One column says little:", optimal_range(X.age, late, min_support=0.25))
for family in ("rectangle", "rectilinear_convex", "x_monotone"):
    region = optimal_region(X, late, family=family, min_support=0.25, n_bins=12)
    print(f"{family}: confidence {region.confidence:.3f}, at most {region.error:.3f} from the best")
