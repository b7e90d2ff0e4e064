# "EsCoLA: Spanish Corpus of Linguistic Acceptability". cross-language.yaml explains the keys.
task: acceptability
section: {corpus: nbel/EsCoLA, swap_halves: false, overlap: keep}
folds: 5
training:
  {preset: transformers, epochs: 5, batch_size: 64, learning_rate: 2.0e-5, max_tokens: 128,
   weight_decay: 0, warmup: 0, class_weights: true, metric: mcc}
encoders: {ixabertes-v2: {}, roberta-large-bne: {}, xlm-r-large: {}, mdeberta-v3: {}}
differences:
  - The public corpus has 9,507 of the paper's 10,567 in-domain sentences.
  - The folds are drawn anew, since only one of the paper's five is public.
  - The paper does not give its schedule or choice of epoch. We use AdamW with linear decay and the best epoch on dev.
  - In the second out-of-domain protocol, the best fold is chosen on dev.
  - The paper's MCC among annotators is read as the mean of each annotator against the label.
  - Our sentence lengths count words, without punctuation. The paper counts tokens, and does not define them.
  - The paper's word frequencies are CREA's. Ours are wordfreq's, unless `frequency_list` is set.
needs:
  - what: Both out-of-domain experiments (Table 4, and half of Figure 1)
    remedy: The authors withhold these 607 sentences. Ask them (https://doi.org/10.34810/data1138), then set `acceptability.out_of_domain`.
    unless: {table: corpus_statistics, corpus: out-of-domain}
  - what: MCC for the sub-types of category 14 (Figure 3)
    remedy: The authors withhold the sub-types. Ask them (https://doi.org/10.34810/data1138), and add a `subtype` column to the corpus.
    unless: {table: corpus_statistics, by: subtype}
tables:
  - title: "Table 1 and section 4.5: the corpus"
    ours: {table: corpus_statistics, by: all}
    columns: {in domain: {corpus: in-domain}, out of domain: {corpus: out-of-domain}}
    rows:
      sentences: {take: sentences, paper: [10567, 607]}
      share acceptable: {take: acceptable, paper: [0.70, null]}
      mean length: {take: mean_length, paper: [8.68, 7.93]}
      share of common words: {take: common_words, paper: [0.79, 0.83]}
  - title: "Section 4.3: the annotators"
    ours: {table: human_agreement}
    columns: {against the label: {}}
    rows:
      mean MCC: {annotator: mean, take: mcc, paper: [0.719]}
      mean kappa: {annotator: mean, take: kappa, paper: [0.718]}
      accuracy of the majority: {annotator: majority, take: accuracy, paper: [0.916]}
  - title: "Table 3: five folds"
    ours: {table: summary, corpus: in-domain, suite: test}
    columns:
      MCC: {metric: mcc, take: model_mean}
      accuracy: {metric: accuracy, take: model_mean}
      lowest MCC: {metric: mcc, take: min}
      highest MCC: {metric: mcc, take: max}
    rows:
      IXABERTesv2: {run: ixabertes-v2, paper: [0.29, 0.73, 0.15, 0.39]}
      RoBERTa-large-bne: {run: roberta-large-bne, paper: [0.45, 0.77, 0.42, 0.47]}
      XLM-R large: {run: xlm-r-large, paper: [0.33, 0.74, 0.00, 0.46]}
      mDeBERTa-v3: {run: mdeberta-v3, paper: [0.52, 0.80, 0.48, 0.54]}
  - title: "Table 4: out of domain"
    ours: {table: summary, suite: ood, take: mean}
    columns:
      "1: MCC": {corpus: out-of-domain-1, metric: mcc}
      "1: accuracy": {corpus: out-of-domain-1, metric: accuracy}
      "2: MCC": {corpus: out-of-domain-2, metric: mcc}
      "2: accuracy": {corpus: out-of-domain-2, metric: accuracy}
    rows:
      IXABERTesv2: {run: ixabertes-v2, paper: [0.03, 0.68, 0.50, 0.80]}
      RoBERTa-large-bne: {run: roberta-large-bne, paper: [0.59, 0.84, 0.51, 0.80]}
      XLM-R large: {run: xlm-r-large, paper: [0.20, 0.69, 0.52, 0.81]}
      mDeBERTa-v3: {run: mdeberta-v3, paper: [0.68, 0.87, 0.63, 0.85]}
