version: v2
clean: true
plugins:
  - local: protoc-gen-ts_proto
    out: proto/typescript/gen
    strategy: all
    opt:
      - forceLong=bigint
      - outputServices=grpc-js
      - outputJsonMethods=false
      - outputPartialMethods=false
      - removeEnumPrefix=true
      - unrecognizedEnum=false
      - importSuffix=.js
      - esModuleInterop=true
      - env=node
      - annotateFilesWithVersion=false
