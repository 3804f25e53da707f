"""The one model behind FairSparseRegression: its starts, its score, its verdict, its interval."""
