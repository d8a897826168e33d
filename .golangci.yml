version: "2"
run:
  build-tags: [cluster, disable_grpc_modules, grpcnotrace]
linters:
  enable: [bodyclose, copyloopvar, errorlint, gocritic, misspell, modernize, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    gocritic:
      disabled-checks: [appendAssign]
  exclusions:
    presets: [std-error-handling, comments]
    rules:
      # Loops that drain or yield do all their work in the condition.
      - linters: [revive]
        text: empty-block
      # io.Reader promises a bare io.EOF, and a wrapped one means something else.
      - linters: [errorlint]
        source: "[=!]= io\\.EOF"
formatters:
  enable: [gofmt]
