"""Rules that give points: the machinery of `RuleClassifier` and `RuleForestClassifier`.

`bins` and `thresholds` shrink the table. `coverings` and `forest` grow the bagged coverings.
`boxes` finds one rule of a scorecard, `scorecard` fits all of them, and `variants` makes the extra
rows through which the forest teaches it. `model` is what the two estimators share.
"""
