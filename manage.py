#!/usr/bin/env python
"""Run Sketchweb's commands from a checkout. Installed, this is `sketchweb`."""

from sketchweb.cli import main

if __name__ == "__main__":
    main()
