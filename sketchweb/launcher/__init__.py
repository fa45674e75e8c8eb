"""Installs, starts, watches and stops the programs that make up a running Sketchweb."""
