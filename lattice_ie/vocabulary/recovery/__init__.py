"""Recovering new names in stored lattices, by their sound."""

from lattice_ie.vocabulary.recovery.recoverer import Recoverer

__all__ = ["Recoverer"]
