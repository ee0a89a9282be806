"""Where gaps depend on another column, the known values mislead. Rubin's rules do not."""

import numpy as np
import pandas as pd

from incomplete.imputation import ChainedImputer, pool

rng = np.random.default_rng(0)
age = rng.normal(50, 12, 1000)
people = pd.DataFrame({"age": age, "pressure": 80 + age + rng.normal(0, 10, 1000)})
print(f"The mean pressure of everyone: {people.pressure.mean():.1f}")

people.loc[rng.random(1000) < np.where(age < 50, 0.7, 0.1), "pressure"] = np.nan
print(f"Of those who were measured, who are older: {people.pressure.mean():.1f}")

tables = ChainedImputer(random_state=0).complete(people, n_imputations=20)
means = [table.pressure.mean() for table in tables]
variances = [table.pressure.sem() ** 2 for table in tables]
pooled = pool(means, variances, df=len(people) - 1).iloc[0]
print(f"Pooled over 20 tables: {pooled.estimate:.1f} ({pooled.low:.1f} to {pooled.high:.1f})")
