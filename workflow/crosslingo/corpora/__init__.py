"""A task's labelled rows: reading, splitting, deriving, describing and exporting them."""
