# From the public corpora to the shipped weights. Run it again after any interruption: finished
# steps are kept, and training resumes. docs/training.md describes the corpora's layout.

CORPORA ?= corpora
MODELS ?= models
JOBS ?= 2

.PHONY: weights labels greynir lock
.SECONDARY:

weights: $(MODELS)/fast/manifest.json $(MODELS)/accurate/manifest.json
	for model in fast accurate; do \
		rm -rf model/weights/$$model && cp -r $(MODELS)/$$model model/weights/; \
	done

$(MODELS)/%/manifest.json: | $(CORPORA)/unlabelled/.chosen
	twigline train $* --data $(CORPORA) --out $(@D)

$(MODELS)/fast/manifest.json $(MODELS)/accurate/manifest.json: | $(CORPORA)/labelled/.done

$(CORPORA)/unlabelled/.chosen:
	python -m twigline.training.unlabelled $(CORPORA)
	touch $@

$(CORPORA)/labelled/.done: | $(CORPORA)/unlabelled/.chosen $(MODELS)/teacher/manifest.json
	$(MAKE) labels
	touch $@

labels: $(patsubst $(CORPORA)/unlabelled/%.txt,$(CORPORA)/labelled/%.mrg,$(wildcard $(CORPORA)/unlabelled/*.txt))

$(CORPORA)/labelled/%.mrg: $(CORPORA)/unlabelled/%.txt
	mkdir -p $(@D)
	twigline parse $< --input lines --model $(MODELS)/teacher --jobs $(JOBS) > $@.draft
	mv $@.draft $@

greynir: $(MODELS)/greynir-greedy/manifest.json $(MODELS)/greynir-chart/manifest.json

$(MODELS)/greynir-greedy/manifest.json $(MODELS)/greynir-chart/manifest.json: | $(CORPORA)/greynir/dev.mrg

$(CORPORA)/greynir/dev.mrg:
	awk 'NR % 15' $(CORPORA)/greynir/train.mrg > $(CORPORA)/greynir/rest.mrg
	awk 'NR % 15 == 0' $(CORPORA)/greynir/train.mrg > $@

lock:
	uv pip compile pyproject.toml --universal --python-version 3.11 --generate-hashes \
		--no-header --no-annotate --quiet --output-file deploy/requirements.lock
