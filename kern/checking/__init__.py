"""What a claim needs, what has been checked of that, and so what is concluded. Trusted."""
