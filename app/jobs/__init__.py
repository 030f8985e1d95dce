"""Background jobs: their queue, their processes, and the work that runs in them."""
