# Check `--configfile` before Snakemake reads it, for a clear message on a bad path or bad YAML.
__use_yte__: true
__definitions__:
  - from crosslingo.study.preflight import check_configfiles
  - check_configfiles()
# Show progress and a summary. Snakemake's own messages go to .snakemake/log/, or use --verbose.
logger: [crosslingo]
# Paths name their recipe, so a changed command or list of inputs is no reason to redo a result.
rerun-triggers: [mtime]
# The store locks each result itself, which lets two studies run in one directory at the same time.
nolock: true
# A job that was killed continues from its checkpoint.
rerun-incomplete: true
# One failed model does not stop the others, and the report covers those that finish.
keep-going: true
# The default scheduler needs the CBC solver, whose binary crashes on Apple Silicon.
scheduler: greedy
