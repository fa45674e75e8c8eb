"""A module for each file format, which reads and writes it. `ink.reading` tells the formats apart."""
