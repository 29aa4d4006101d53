"""Run one from the repository's root: `python -m scripts.FOLDER.NAME`."""
