"""GUHA, as 4ft-Miner does it: rules that a quantifier finds in a four-fold table."""
