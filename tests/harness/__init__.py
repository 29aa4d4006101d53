"""What the tests share with the scripts, which may import it. No test imports a script."""
