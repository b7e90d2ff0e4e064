"""Sentences about the tables. Only a table's `conclusion` column supports a claim of an effect."""
