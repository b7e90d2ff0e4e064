"""LaTeX sources: parsing, macro expansion and the example packages. TeX is never run."""
