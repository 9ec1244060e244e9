version: v2
clean: true
managed:
  enabled: true
  override:
    - file_option: go_package
      path: tenure
      value: tenure.example/tenure/internal/gen
plugins:
  - local: clients/go/.bin/protoc-gen-go
    out: clients/go/internal/gen
    opt: module=tenure.example/tenure/internal/gen
  - local: clients/go/.bin/protoc-gen-go-grpc
    out: clients/go/internal/gen
    opt: module=tenure.example/tenure/internal/gen
