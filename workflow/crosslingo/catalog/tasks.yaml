# The presets: each is a section that a study may have. study/tasks.py explains the keys.
classification:
  title: Classification
  description: Text classification.
  metrics: [accuracy, macro_f1, mcc]
  prompt_template: |-
    Text: {text}
    Second text: {text_pair}
    Which label fits? Answer with one of: {labels}.
    Answer:
  column_spellings:
    text:
      - text sentence
      - sentence1 premise text1 text_a sentence_a question1
      - utterance utt tweet review review_body content document
    text_pair: [text_pair, sentence2 hypothesis text2 text_b sentence_b question2, question]
    label:
      - gold_label
      - label_text label_name
      - label labels
      - class topic intent sentiment
      - category
    source_id: [source_id, id, index_id, pairID, UniqueIndexID, uid, guid, sentence_id, idx, index]
    language: [premise_language, lang_abv, language, lang, locale]
    pair_language: [pair_language, hypothesis_language]
    source_text: [source_text, premise_source]
    source_text_pair: [source_text_pair, hypothesis_source]
    split: [split, partition]
    group_by: [group]
    category: [categories, category, phenomenon, phenomena, categoría, error_type]
    subtype: [subtype, subcategory]
    source: [source, detailed_source]
    genre: [genre]
    annotators: [annotator]

nli:
  title: Inference
  description: "Natural language inference: does a premise entail a hypothesis?"
  inputs: pair
  metrics: [accuracy]
  labels:
    entailment: [entails, entail, entailed, e]
    neutral: [n]
    contradiction: [contradictory, contradicts, contradict, c]
    not_entailment: [non_entailment, no_entailment, not_entailed, not_entails]
  label_sets:
    - {entailment: ["yes", "true"], not_entailment: ["no", "false"]}
    - entailment: ["yes", "true"]
      neutral: [maybe, unknown, neither]
      contradiction: ["no", "false"]
  label_merges: {neutral: not_entailment, contradiction: not_entailment}
  column_names:
    source_id: pairID
    text: premise
    text_pair: hypothesis
    language: premise_language
    pair_language: hypothesis_language
    source_text: premise_source
    source_text_pair: hypothesis_source
  column_spellings:
    text: [premise sentence1, sentence_a text1 text_a sent1 s1 premisa, context text]
    text_pair: [hypothesis sentence2 hypo, sentence_b text2 text_b sent2 s2 hipótesis, text_pair]
    label:
      - gold_label
      - label_text label_name
      - label labels
      - gold entailment_label entailment_judgment entailment relation class etiqueta
    source_id: [pairID, sentence_pair_id, source_id, id, uid, guid, idx, index]
  prompt_template: |-
    Premise: {premise}
    Hypothesis: {hypothesis}
    Given the premise, is the hypothesis true? Answer with one of: {labels}.
    Answer:
  label_words: {entailment: "Yes", neutral: Maybe, contradiction: "No", not_entailment: "No"}
  group_by_first_text: true
  max_tokens: 128

acceptability:
  title: Acceptability
  description: Whether a sentence is acceptable to a native speaker.
  inputs: single
  metrics: [mcc, accuracy]
  labels:
    acceptable: ["1", "yes", y, "true", correct, grammatical, good, ok, aceptable, sí, si]
    unacceptable:
      ["0", "no", n, "false", incorrect, ungrammatical, bad, "*", not_acceptable, inaceptable]
  allows_other_labels: false
  preferred_label: acceptable
  prompt_template: |-
    Sentence: {sentence}
    Is this sentence grammatically acceptable? Answer with one of: {labels}.
    Answer:
  label_words: {acceptable: "Yes", unacceptable: "No"}
  column_spellings:
    text: [sentence text, sent frase oración example]
    label:
      - gold_label
      - label labels
      - acceptable acceptability
      - judgment judgement grammatical grammaticality juicio etiqueta
    source_id: [source_id, id, UniqueIndexID, uid, sentence_id, idx, index]
    annotators: [annotator]
    minimal_pair: [minimal_pair]
    sentence_good: [sentence_good good_sentence, good sen grammatical acceptable]
    sentence_bad: [sentence_bad bad_sentence, bad wrong_sen ungrammatical unacceptable]
  headerless_columns: {source: column_1, label: column_2, text: column_4} # CoLA
  has_judgement_marks: true
  has_unique_ids: true
  word_statistics: true
  batch_size: 64
  class_weights: true
  max_tokens: 128
