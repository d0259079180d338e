"""Facts from sentences: find the known names, then let the prior put them in order."""
