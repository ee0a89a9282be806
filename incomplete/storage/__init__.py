"""Fitted models as versioned JSON, which runs no code when it is loaded."""

from incomplete.storage.files import load, save

__all__ = ["load", "save"]
