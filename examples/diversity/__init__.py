"""Wong, Lim and Gao, "Multi-agent Cooperation in Diverse Population Games", NeurIPS 2004."""
