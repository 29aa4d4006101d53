"""Batch jobs: the run folder, the runner, Ray, exports, and building an index."""
