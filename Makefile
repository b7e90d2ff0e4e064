PYTHON ?= 3.15
BIN := .venv/bin
INSTALLED := .venv/.installed
UV := $(or $(shell command -v uv),.uv/bin/uv)

.PHONY: install demo test test-all check bench docs lock

install: $(INSTALLED)

.uv/bin/uv:
	python3 -m pip install --quiet --target .uv uv \
		|| curl -LsSf https://astral.sh/uv/install.sh | UV_UNMANAGED_INSTALL=.uv/bin sh

# uv downloads this version of Python if the machine lacks it.
.venv/pyvenv.cfg: .python-version | $(UV)
	$(UV) venv --quiet --clear --seed --python $(PYTHON) .venv

# As constraints, the lock file installs CUDA's libraries only for a torch that needs them.
# Without compiled bytecode, a job's imports take three times as long.
$(INSTALLED): .venv/pyvenv.cfg envs/requirements.txt pyproject.toml | $(UV)
	$(UV) pip install --quiet --python .venv --compile-bytecode \
		--constraints envs/requirements.txt --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/snakemake --cores 8

test: install
	$(BIN)/pytest --numprocesses auto -m "not slow"

# Also the tests that start Slurm, install the wheel, or use real models.
test-all: install
	$(BIN)/pytest --numprocesses auto

check: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile workflow/Snakefile workflow/rules
	$(BIN)/snakemake --lint

# Apart from the other packages, because it needs an older chardet.
.venv/lm-eval: | $(INSTALLED)
	$(UV) pip install --quiet --python .venv --compile-bytecode --target $@ lm-eval==0.4.13

# `make bench BENCH=language_models` runs one.
bench: install .venv/lm-eval
	$(BIN)/python -m benchmarks $(BENCH)

docs: install
	$(BIN)/python -m crosslingo.study.reference
	$(BIN)/python -m crosslingo.evaluation.reference
	$(BIN)/python -m crosslingo.report.glossary_page

lock: | $(UV)
	$(UV) pip compile --quiet --universal --upgrade --all-extras --no-annotate --no-header \
		--python-version $(PYTHON) pyproject.toml --output-file envs/requirements.txt
