"""What every layer uses: errors, records, settings, text, concurrency, hardware and model files."""
