"""The public face of `dynas`: `minimize`, and `Optimizer` with its `ask` and `tell`."""
