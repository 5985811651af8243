"""Features of a trajectory, and the learners that choose from them."""
