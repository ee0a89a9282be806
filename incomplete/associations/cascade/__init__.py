"""Okada's cascade model: rules as the links of a lattice that explain most sum of squares."""
