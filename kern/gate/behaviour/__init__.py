"""What a change does to the code's behaviour, and whether anything measured that."""
