"""What every layer shares: errors, names, numbers and parameter models."""
