# The default target has Python and the examples. `--target slim` has only the two static programs.

FROM --platform=$BUILDPLATFORM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
COPY mr mr
ARG TARGETOS TARGETARCH VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -tags disable_grpc_modules,grpcnotrace \
    -ldflags "-s -w -X github.com/kubereduce/kubereduce/internal/cli.version=$VERSION" \
    -o /out/ ./cmd/coordinator ./cmd/task

FROM gcr.io/distroless/static-debian12:nonroot AS slim
COPY --from=build /out/ /usr/local/bin/
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/coordinator"]

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates python3 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 65532 --user-group --home-dir /tmp --no-create-home --no-log-init nonroot
COPY examples /usr/share/kubereduce/examples
COPY --from=build /out/ /usr/local/bin/
ENV LANG=C.UTF-8
WORKDIR /usr/share/kubereduce
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/coordinator"]
