"""What every other part shares: run records, suites, names, the store, the study, and the errors that users see."""
