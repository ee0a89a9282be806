"""Genes with similar expression, found without guessing how many groups there are."""

import numpy as np
import pandas as pd

from incomplete.clustering import DivisiveClustering, FurthestPointClustering

rng = np.random.default_rng(0)
group = rng.integers(5, size=400)
expression = pd.DataFrame(rng.normal(0, 4, (5, 12))[group] + rng.normal(size=(400, 12)))
expression = expression.add_prefix("tissue ").mask(rng.random(expression.shape) < 0.1)

for model in (DivisiveClustering(max_variance=15, random_state=0), FurthestPointClustering(5)):
    labels = model.fit_predict(expression)
    print(model, pd.crosstab(labels, group, rownames=["cluster"], colnames=["group"]), sep="\n")
