"""Plumbing that the folders share. Nothing here is about naive Bayes or label noise."""
