"""Runs scenarios side by side in forks of the main process, which has collected them already."""
