"""Old against new behaviour: which functions a change reaches, and whether each behaves as before."""
