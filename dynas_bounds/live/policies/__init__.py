"""The policies, one a file. Each decides which solver has the next evaluations, and from what start."""
