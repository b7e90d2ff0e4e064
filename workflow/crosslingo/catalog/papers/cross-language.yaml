# "Massively Cross-Language Understanding". A row's and a column's keys, added to `ours`, pick the
# row of our table; `take` is its column. `paper` lists the published figure for each column.
task: nli
# The paper's method: its study file's section, and the hyperparameters of its models.
section:
  source: nyu-mll/multi_nli
  gold: facebook/xnli
  translators: [translate-shell]
  split_by: row
  overlap: keep
  bleu_tokenizer: paper
  transfer_splits: [dev, test]
  corpora:
    cli-15: {languages: xnli-15}
    cli-93: {languages: cli-93}
    cli-93-mbert: {from: cli-93, covered_by: mbert, drop_uncovered: both}
    cli-14-ur: {from: cli-15, hold_out: ur}
    cli-14-sw: {from: cli-15, hold_out: sw}
    cli-14-es: {from: cli-15, hold_out: es}
    multi-mono: {languages: xnli-15, pairing: same, train_from: facebook/xnli}
    mnli: {languages: [en]}
training:
  {preset: transformers, epochs: 5, batch_size: 32, max_tokens: 128, weight_decay: 0, warmup: 0,
   class_weights: false, metric: accuracy}
encoders:
  mbert: {learning_rate: 2.0e-5, train_on: [cli-15, cli-93-mbert]}
  xlm-r-base:
    learning_rate: 5.0e-6
    train_on: [cli-15, cli-93, multi-mono, cli-14-ur, cli-14-sw, cli-14-es, mnli]
# What no study file can match.
differences:
  - The paper translated with Google Translate in 2023. No engine gives those translations today.
  - Languages, and the dev and test rows, are drawn anew, since the paper's draws are not published.
  - Each text is translated sentence by sentence. A pair with one that fails its checks is dropped.
  - BLEU counts each distinct sentence once, where the paper counted a premise with each of its pairs.
  - XNLI's training rows, which `multi-mono` reads in the paper's study file, are pre-tokenised, unlike every other corpus.
  - The mismatched set has all its 9,832 rows; the paper's has 9,816.
  - mBERT's list leaves 18 of the 93 languages uncovered; the paper counts 19.
  - The paper does not give its schedule, length limit or choice of epoch. We use AdamW with linear decay, 128 tokens and the best epoch on dev.
  - Quality is correlated with accuracy over languages, without English, and not over the grid's cells.
needs:
  - what: Human validation of the translated pairs (Table 2)
    remedy: Write sheets with `crosslingo annotate write`, have them filled in, and set `nli.annotations`.
    unless: {table: human_validation}
tables:
  - title: "Table 1: BLEU on XNLI"
    ours: {table: translation_quality}
    columns: {BLEU: {take: bleu}}
    rows:
      fr: {language: fr, paper: [49.78]}
      es: {language: es, paper: [56.28]}
      de: {language: de, paper: [42.21]}
      el: {language: el, paper: [51.30]}
      bg: {language: bg, paper: [48.22]}
      ru: {language: ru, paper: [31.15]}
      tr: {language: tr, paper: [30.37]}
      ar: {language: ar, paper: [33.98]}
      vi: {language: vi, paper: [51.47]}
      th: {language: th, paper: [13.8]}
      zh: {language: zh, paper: [47.73]}
      hi: {language: hi, paper: [33.43]}
      sw: {language: sw, paper: [32.63]}
      ur: {language: ur, paper: [23.98]}
  - title: "Table 2: annotators' agreement"
    ours: {table: human_validation}
    columns: {agreement: {take: agreement}}
    rows:
      es: {language: es, paper: [0.76]}
      hi: {language: hi, paper: [0.8383]}
      te: {language: te, paper: [0.80]}
      zh: {language: zh, paper: [0.835]}
      gu: {language: gu, paper: [0.88]}
      overall: {language: overall, paper: [0.8237]}
  - title: "Table 3: accuracy"
    ours: {table: summary, metric: accuracy, take: mean}
    columns: {matched: {suite: test}, mismatched: {suite: mismatched}}
    rows:
      mBERT on CLI-15: {run: mbert/cli-15, corpus: cli-15, paper: [0.696, 0.702]}
      mBERT on CLI-93: {run: mbert/cli-93-mbert, corpus: cli-93-mbert, paper: [0.669, 0.681]}
      XLM-R on multi-mono, scored on CLI-15: {run: xlm-r-base/multi-mono, corpus: cli-15, paper: [0.676, 0.681]}
      XLM-R on CLI-15: {run: xlm-r-base/cli-15, corpus: cli-15, paper: [0.762, 0.771]}
      XLM-R on CLI-93: {run: xlm-r-base/cli-93, corpus: cli-93, paper: [0.694, 0.707]}
  - title: "Table 4: transfer to a held-out language"
    ours: {table: transfer, take: accuracy}
    columns: {ur: {language: ur}, sw: {language: sw}, es: {language: es}}
    rows:
      CLI-14 without ur: {run: xlm-r-base/cli-14-ur, paper: [0.689, null, null]}
      CLI-14 without sw: {run: xlm-r-base/cli-14-sw, paper: [null, 0.659, null]}
      CLI-14 without es: {run: xlm-r-base/cli-14-es, paper: [null, null, 0.780]}
      CLI-15: {run: xlm-r-base/cli-15, paper: [0.704, 0.700, 0.792]}
      English MNLI: {run: xlm-r-base/mnli, paper: [0.643, 0.648, 0.779]}
  - title: "Section 5.1: the gold grid"
    ours: {run: xlm-r-base/cli-15}
    columns: {XLM-R on CLI-15: {}}
    rows:
      en-en: {table: grid_mean, by: language, premise: en, hypothesis: en, take: accuracy, paper: [0.822]}
      tr-sw: {table: grid_mean, by: language, premise: tr, hypothesis: sw, take: accuracy, paper: [0.681]}
      position effect: {table: position_effect, take: mean_absolute, paper: [0.00803]}
