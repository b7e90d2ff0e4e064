"""Reading users' tables as a task's rows. `corpus.read_corpus` is the entry point."""
