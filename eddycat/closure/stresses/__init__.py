"""Learning Reynolds stresses from a RANS solution. Arrays in, arrays out."""
