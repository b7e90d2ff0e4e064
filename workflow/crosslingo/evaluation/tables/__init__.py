"""One module for each result table, or for closely related ones. `registry` finds them."""
