"""Writers. Each turns a page of lattices into one run of bytes for each lattice."""
