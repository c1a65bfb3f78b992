"""A module for each format that holds a network."""
