"""The sources of evidence, one to a file. `registry` lists them."""
