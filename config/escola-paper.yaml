# "EsCoLA: Spanish Corpus of Linguistic Acceptability", as far as its public data allows.
name: escola-paper
compare_with: escola
# The paper's footnote on five restarts: seeds: [0, 1, 2, 3, 4]

acceptability:
  corpus: nbel/EsCoLA
  # The authors withhold it: out_of_domain: EsCoLA_OutDomain.tsv
  # What the paper did, where the default is sounder.
  swap_halves: false
  overlap: keep
  # The defaults are the paper's: 5 epochs, batch 64, rate 2e-5, 128 tokens, class weights.
  runs:
    - {encoder: ixabertes-v2, training_preset: transformers} # Left out unless it is unpacked in models/ixabertes-v2.
    - {encoder: roberta-large-bne, training_preset: transformers}
    - {encoder: xlm-r-large, training_preset: transformers}
    - {encoder: mdeberta-v3, training_preset: transformers}
