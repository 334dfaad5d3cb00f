"""What a revision took away: contracts, tests and settings."""
