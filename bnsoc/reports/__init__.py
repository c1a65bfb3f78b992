"""Tables for the terminal, figures and the HTML page. This layer knows no studies."""
