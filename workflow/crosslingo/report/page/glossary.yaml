# `pattern` is a case-insensitive regular expression for whole words of the page's text.
Accuracy:
  pattern: accuracy
  definition: The share of rows whose label is predicted correctly.
MCC:
  pattern: MCC
  definition: Matthews correlation coefficient. 1 is perfect; 0 is what guessing gets, however unbalanced the labels are.
Macro-F1:
  pattern: macro.F1
  definition: The F1 score (the harmonic mean of precision and recall) of each label, averaged so that rare labels count equally.
Interval:
  pattern: intervals?
  definition: The 95% confidence interval, in brackets. ≈ marks one that rests on few independent rows.
Run:
  pattern: runs?
  definition: One system trained on one corpus, named system/corpus.
Seed:
  pattern: seeds?
  definition: One repetition of training, with other random numbers. Scores are means over seeds.
Control:
  pattern: controls?
  definition: A simple baseline, such as the most frequent label or a classifier of character n-grams.
Checkpoint:
  pattern: checkpoints?
  definition: A model that was fine-tuned elsewhere, and is only scored here.
Gold:
  pattern: gold
  definition: A test set translated by people. Its score is the mean over every pair of languages for the two texts.
Cross-validated:
  pattern: cross-validat\w+|folds?
  definition: The corpus is divided into parts, called folds. Each is tested by a model that was trained on the others.
Points:
  pattern: points
  definition: Percentage points, the difference between two percentages.
Suite:
  pattern: suites?
  definition: A set of rows that systems are scored on, such as a corpus's test split.
Dev:
  pattern: dev
  definition: The rows that select the epoch and the settings. They are not trained on.
Mismatched:
  pattern: mismatched
  definition: Test rows from genres that the training data lacks.
Out of domain:
  pattern: ood|out.of.domain
  definition: Test rows from another source than the training data.
Collapsed:
  pattern: collapsed
  definition: The model predicts one class for every row.
Diverged:
  pattern: diverged
  definition: Training stopped because the loss was no longer finite.
Corrected p:
  pattern: corrected p
  definition: The p-value after Holm's correction for the number of tests that were made together.
Equivalence margin:
  pattern: margin
  definition: The largest difference that the study's author declared too small to matter.
Same-language average:
  pattern: same-language average
  definition: The mean of the scores in each language, with all of a row's texts in that language. Papers on XNLI report this.
Held out:
  pattern: held.out
  definition: The language was removed from the training corpus on purpose. An unseen language was never in it.
Gold grid:
  pattern: grids?
  definition: The accuracy on the gold set for each language of the first text and each language of the second.
Cross-language penalty:
  pattern: penalty
  definition: Accuracy with both texts in one language, minus that with the texts in two languages, on the same items.
Position effect:
  pattern: position effect
  definition: How much it matters whether a language is that of the first text or of the second.
Minimal pair:
  pattern: minimal pairs?
  definition: Two nearly identical sentences, of which only one is acceptable.
Near-duplicate:
  pattern: near-duplicates?
  definition: A text that differs from another by one word.
Shots:
  pattern: shots?
  definition: A few labelled examples, either in a language model's prompt or added to the training rows.
Sweep:
  pattern: sweeps?
  definition: Training with several settings, of which the best on dev is kept.
Epoch:
  pattern: epochs?
  definition: One pass through the training rows.
BLEU and chrF:
  pattern: BLEU|chrF
  definition: How far a translation matches a human one, from 0 to 100, in words (BLEU) or in characters (chrF).
Kappa:
  pattern: kappa
  definition: Cohen's measure of agreement. 1 is perfect, and 0 is chance.
