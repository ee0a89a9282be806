"""The above-average quantifier finds a rule about rare months, which confidence cannot."""

import numpy as np
import pandas as pd

from incomplete.associations import AboveAverage, Base, FoundedImplication, Literals, guha_rules

# Made-up examinations: few are in summer, when high pressure is twice as likely.
rng = np.random.default_rng(0)
month = rng.choice(range(1, 13), 20_000, p=[0.098] * 6 + [0.01] * 2 + [0.098] * 4)
high = rng.random(len(month)) < np.where(np.isin(month, [7, 8]), 0.4, 0.2)
visits = pd.DataFrame({"pressure": np.where(high, "high", "normal"), "month": month})

for quantifier in (FoundedImplication(0.1), AboveAverage(0.5)):
    pressure = Literals("pressure", values="high")
    print(guha_rules(visits, pressure, "month", [quantifier, Base(20)], n_bins=None), end="\n\n")
