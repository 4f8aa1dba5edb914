"""R's stream of random numbers."""
