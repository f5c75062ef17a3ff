# From the top of the repository: docker build -f deploy/Dockerfile -t ib_exporter .
FROM --platform=$BUILDPLATFORM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN GOARCH=$TARGETARCH make build

# Not scratch: the binary loads libibverbs, which loads a provider for each kind of adapter.
# Debian 13 has rdma-core 56. Before 50, there is none for Broadcom Thor 2.
FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates ibverbs-providers libibumad3 libibverbs1 tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 65534 -g 65534 /var/lib/ib_exporter
COPY --from=build /src/ib_exporter /usr/bin/ib_exporter
COPY LICENSE /usr/share/doc/ib-exporter/copyright
USER 65534:65534
EXPOSE 19315 19316
ENTRYPOINT ["/usr/bin/ib_exporter"]
