"""From the user's rows and labels to each group's second moments."""
