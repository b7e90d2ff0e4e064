minilm:
  model: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  million_parameters: 118
  prior_exposure:
    nli: It was distilled from a teacher that was trained on SNLI and MultiNLI.
mbert: {model: google-bert/bert-base-multilingual-cased, million_parameters: 178, languages: mbert}
xlm-r-base: {model: FacebookAI/xlm-roberta-base, million_parameters: 278}
xlm-r-large: {model: FacebookAI/xlm-roberta-large, million_parameters: 560}
mdeberta-v3: {model: microsoft/mdeberta-v3-base, million_parameters: 278}
mt5-base: {model: google/mt5-base, million_parameters: 580}
roberta-large-bne: {model: PlanTL-GOB-ES/roberta-large-bne, million_parameters: 355}
ixabertes-v2:
  model: models/ixabertes-v2
  million_parameters: 125
  optional: true
  where: http://www.deeptext.eu/resources/ixabertes-v2.zip
