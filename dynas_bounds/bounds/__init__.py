"""Pure functions on arrays. Nothing here reads or writes."""
