"""The algorithms of Song, Vakilian, Woodruff and Zhou as printed. This folder reads alone."""
