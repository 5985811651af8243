"""What runs solvers and policies: the counting objective, the hand-over, pausing, and the loop."""
