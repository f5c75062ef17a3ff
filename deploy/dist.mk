# `make dist`: a tarball, a .deb and an .rpm for each architecture, and their checksums.
ARCHES     := amd64 arm64
DIST       := dist
DIST_FILES := LICENSE README.md CHANGELOG.md config.example.yml alerts dashboards docs deploy/systemd deploy/prometheus deploy/slurm
STAGE      := .cache/dist

NFPM_VERSION := v2.48.0
NFPM         := .cache/nfpm-$(NFPM_VERSION)/nfpm

.PHONY: dist $(ARCHES:%=dist-%)

dist: $(ARCHES:%=dist-%)
	cd $(DIST) && sha256sum ib?exporter?$(VERSION)[.-]* > sha256sums.txt

# The packages are made from the tarball's own tree, so they hold the same files.
$(ARCHES:%=dist-%): NAME = ib_exporter-$(VERSION).linux-$*
$(ARCHES:%=dist-%): dist-%: $(NFPM)
	rm -rf $(STAGE)/$(NAME)
	mkdir -p $(STAGE)/$(NAME) $(DIST)
	cp -R --parents $(DIST_FILES) $(STAGE)/$(NAME)
	cd $(STAGE)/$(NAME) && rm -rf alerts/tests && find . -name '*.go' -delete && find . -type d -empty -delete
	GOOS=linux GOARCH=$* $(GOBUILD) -o $(STAGE)/$(NAME)/ib_exporter ./cmd/ib_exporter
	chmod -R u=rwX,go=rX $(STAGE)/$(NAME)
	tar -czf $(DIST)/$(NAME).tar.gz --sort=name --owner=0 --group=0 --numeric-owner -C $(STAGE) $(NAME)
	for format in deb rpm; do \
		ARCH=$* VERSION=$(VERSION) TREE=$(STAGE)/$(NAME) \
			$(NFPM) package --config deploy/package/nfpm.yml --packager $$format --target $(DIST) || exit; \
	done

$(NFPM):
	GOOS= GOARCH= GOBIN='$(abspath $(@D))' go install github.com/goreleaser/nfpm/v2/cmd/nfpm@$(NFPM_VERSION)
