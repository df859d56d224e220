"""Cutting a recording into stories, by one search over every kind of evidence.

A matrix of scores or features here has a row for the first unit of a story, and a column for its last.
"""
