"""The experiments. Each is a list of tasks for the one runner, and a way to score their results."""
