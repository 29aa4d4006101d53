"""Repair rounds: from attributed failures to patches that validation supports."""
