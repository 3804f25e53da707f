"""The algorithms of Barik and Honorio as printed. This folder reads alone."""
