# Every target sets up what it needs in .venv/.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
BENCHMARK := nbs/experiments/benchmark.ipynb
NOTEBOOKS := $(filter-out $(BENCHMARK),$(wildcard nbs/*.ipynb nbs/*/*.ipynb))
export PATH := $(BIN):$(PATH)

.PHONY: demo test lint export readme notebooks bench site test-site test-install

demo: .venv/has-package
	"$(BIN)/knn-nb" evaluate optdigits
	"$(BIN)/knn-nb" evaluate penguins --target species --ignore island,sex --feature-weights none --scale none
	"$(BIN)/knn-nb" evaluate penguins --target species --ignore island,sex --feature-weights none --scale standard

test: .venv/has-dev
	"$(BIN)/pytest" -n auto

lint: .venv/has-dev
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"

# Start clean: nbdev leaves a deleted notebook's module behind, and Numba's cache does not notice
# a change in another module.
export: .venv/has-dev
	find knn_nb \( -name '*.py' -o -name '*.nb[ic]' \) -delete
	"$(BIN)/nbdev-export"

notebooks: .venv/has-dev
	"$(BIN)/python" .ci/rerun.py $(NOTEBOOKS)

bench: .venv/has-bench
	"$(BIN)/python" .ci/rerun.py $(BENCHMARK) nbs/index.ipynb

readme: .venv/has-dev
	.ci/need-quarto
	"$(BIN)/nbdev-readme"

site: .venv/has-dev
	.ci/site

test-site: site
	"$(BIN)/pytest" tests/site

test-install: .venv/has-dev
	"$(BIN)/pytest" tests/install

.venv/has-package: settings.ini setup.py pyproject.toml
	test -d .venv || $(PYTHON) -m venv .venv
	"$(BIN)/python" -m pip install -q -e .
	touch $@

.venv/has-dev: .venv/has-package
	"$(BIN)/python" -m pip install -q -e '.[dev,dask]'
	touch $@

# Not every peer has a build for every machine. The benchmark lists those that it could not load.
# aeon asks for an older scikit-learn than the notebooks need, so a later step puts ours back.
# scikit-learn-intelex has no build for Python 3.15, and gets an environment of its own.
.venv/has-bench: .venv/has-dev
	for peer in $$("$(BIN)/python" -c "import configparser as c; s = c.ConfigParser(); \
	    s.read('settings.ini'); print(s['DEFAULT']['bench_requirements'])"); \
	do "$(BIN)/python" -m pip install -q "$$peer" || echo "Going on without $$peer"; done
	"$(BIN)/python" -m pip install -q -e '.[dev,dask]'
	python3.14 -m venv .venv/intelex && .venv/intelex/bin/pip install -q scikit-learn-intelex \
	    || { rm -rf .venv/intelex; echo "Going on without scikit-learn-intelex"; }
	touch $@
