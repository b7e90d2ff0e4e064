# The demo: every stage, for real, on small corpora that come with the package.
name: demo
note: >-
  This demo's corpora are model-written templates with model-assigned labels. They are easy enough
  to learn in a minute, and too small for any conclusion about real text.

nli:
  source: {train: demo:train.tsv, matched: demo:matched.tsv}
  gold: demo:gold.tsv
  translators: [t5-small]
  corpora:
    english: {languages: [en]}
    translated: {languages: [en, de, fr], pairing: same}
    augmented: {concat: [english, translated]}
  runs:
    - encoder: minilm
      train_on: [english, augmented]
      evaluate_on: [translated]
      epochs: 2
      batch_size: 16
      learning_rate: 2e-4
  comparisons:
    - description: Does adding machine translations beat training on English alone?
      systems: [minilm/augmented, minilm/english]
      corpus: gold

acceptability:
  corpus: demo:acceptability.tsv
  language: es
  runs:
    - {encoder: minilm, epochs: 3, batch_size: 16, learning_rate: 2e-4}
  comparisons:
    - description: Does the encoder know more than character n-grams do?
      systems: [minilm, char-ngram]
