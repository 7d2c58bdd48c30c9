"""The greedy engine: a tagger that builds a tree from the bottom up."""
