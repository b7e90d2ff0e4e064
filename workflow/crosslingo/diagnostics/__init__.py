"""`crosslingo check --gpu`. Like `models/`, it runs with torch and Transformers alone."""
