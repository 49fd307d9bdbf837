"""Lists of streams, read from and written to other programs' formats."""
