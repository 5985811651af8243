"""Real switches: running one, searching for a good one, and scoring it against the best static solver."""
