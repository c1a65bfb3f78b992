"""Exact inference: `ordering` and `planning` see only the structure; `execution` and `engine` see the numbers."""
