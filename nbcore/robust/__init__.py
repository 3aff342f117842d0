"""Beyond the papers: two classifiers of our own for wrong labels, and further kinds of noise."""
