"""From the moments to a subspace or a set of columns, and a bound on the best."""
