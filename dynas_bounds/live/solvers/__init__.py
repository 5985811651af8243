"""The solvers, one a file. `dynas_bounds.live.portfolios` names them."""
