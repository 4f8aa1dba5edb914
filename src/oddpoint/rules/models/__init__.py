"""What the rules that judge rows by a fitted model share."""
