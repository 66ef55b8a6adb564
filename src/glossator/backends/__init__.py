"""Back ends: each generates candidate texts for a batch of requests."""
