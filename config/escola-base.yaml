# The EsCoLA paper's protocol with two encoders that two cores can train: see docs/results.md.
name: escola-base
compare_with: escola

acceptability:
  corpus: nbel/EsCoLA
  swap_halves: false
  overlap: keep
  runs:
    - {encoder: xlm-r-base, training_preset: transformers}
    - {encoder: minilm, training_preset: transformers, epochs: 2, learning_rate: 1e-4}
