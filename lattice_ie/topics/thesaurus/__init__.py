"""Indexing by thesaurus, after Amaral and Trancoso: count the labels, and add the counts up the tree."""

from lattice_ie.topics.thesaurus.counting import Indexer
from lattice_ie.topics.thesaurus.tree import Descriptor, Thesaurus, load_thesaurus

__all__ = ["Descriptor", "Indexer", "Thesaurus", "load_thesaurus"]
