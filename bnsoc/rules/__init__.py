"""The update rules. Each knows no files, sweeps or other rules."""
