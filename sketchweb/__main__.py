"""`python -m sketchweb`, which is how the launcher starts its own parts."""

from sketchweb.cli import main

main()
