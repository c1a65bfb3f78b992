"""Reading and writing: YAML with line numbers, tables, and a module for each network format."""
