# From the public corpora to the shipped weights. Run it again after any interruption: finished
# steps are kept, and training resumes. docs/training.md describes the corpora's layout.

CORPORA ?= corpora
MODELS ?= models
JOBS ?= 2

.PHONY: weights greynir lock
.SECONDARY:

weights: $(MODELS)/fast-again/manifest.json $(MODELS)/accurate/manifest.json
	rm -rf model/weights/fast model/weights/accurate
	cp -r $(MODELS)/fast-again model/weights/fast
	cp -r $(MODELS)/accurate model/weights/accurate

$(MODELS)/%/manifest.json: | $(CORPORA)/unlabelled/.chosen
	twigline train $* --data $(CORPORA) --out $(@D)

$(MODELS)/fast/manifest.json $(MODELS)/accurate/manifest.json: | $(CORPORA)/labelled/.done

$(MODELS)/fast-again/manifest.json: | $(MODELS)/fast/manifest.json $(CORPORA)/self/.done
	twigline train fast-again --data $(CORPORA) --start-from $(MODELS)/fast --out $(@D)

$(CORPORA)/unlabelled/.chosen:
	python -m twigline.training.unlabelled $(CORPORA)
	touch $@

$(CORPORA)/labelled/.done: $(MODELS)/teacher/manifest.json
$(CORPORA)/self/.done: $(MODELS)/accurate/manifest.json

# Labels each text with the model named above.
$(CORPORA)/labelled/.done $(CORPORA)/self/.done: | $(CORPORA)/unlabelled/.chosen
	mkdir -p $(@D)
	set -e; for text in $(CORPORA)/unlabelled/*.txt; do \
		trees=$(@D)/$$(basename $$text .txt).mrg; \
		[ -f $$trees ] && continue; \
		twigline parse $$text --input lines --model $(<D) --jobs $(JOBS) > $$trees.draft; \
		mv $$trees.draft $$trees; \
	done
	touch $@

greynir: $(MODELS)/greynir-greedy/manifest.json $(MODELS)/greynir-chart/manifest.json

$(MODELS)/greynir-greedy/manifest.json $(MODELS)/greynir-chart/manifest.json: | $(CORPORA)/greynir/dev.mrg

$(CORPORA)/greynir/dev.mrg:
	awk 'NR % 15' $(CORPORA)/greynir/train.mrg > $(CORPORA)/greynir/rest.mrg
	awk 'NR % 15 == 0' $(CORPORA)/greynir/train.mrg > $@

lock:
	uv pip compile pyproject.toml --universal --python-version 3.11 --generate-hashes \
		--no-header --no-annotate --quiet --output-file deploy/requirements.lock
