"""How many threads share a job."""

import os

THREADS = min(4, (os.cpu_count() or 1) + 1)
"""NumPy, polars and isal release the GIL, but the work between them holds it: more would only add memory."""
