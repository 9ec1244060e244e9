#!/usr/bin/env bash
# The verbs are described in test/conformance/README.md. `format` rewrites the sources as `check` wants them.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"

# No newer than the protobuf-java that gRPC brings: generated code runs on no older runtime.
PROTOC_VERSION=3.25.8

maven() {
  MAVEN_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC ${MAVEN_OPTS:-}" mvn --batch-mode --quiet -Pdev "$@"
}

prepare() {
  local sources
  sources=$(find pom.xml src -type f -exec cksum {} + | sort | cksum)
  [[ -f target/prepared && $(<target/prepared) == "$sources" ]] && return
  rm -rf target/prepared target/classes target/test-classes
  maven test-compile dependency:build-classpath -Dmdep.outputFile=target/classpath
  echo "$sources" >target/prepared
}

# Prints the path of a program from Maven's registry, given its group, name and version.
tool() {
  local platform
  platform=$(uname -sm | sed 's/Linux /linux-/; s/Darwin /osx-/; s/aarch64/aarch_64/; s/arm64/aarch_64/')
  local file="target/tools/$2-$3-$platform.exe"
  [[ -f $file ]] || maven dependency:copy "-Dartifact=$1:$2:$3:exe:$platform" -DoutputDirectory=target/tools >&2
  chmod +x "$file"
  echo "$PWD/$file"
}

generate() {
  local protoc plugin
  protoc=$(tool com.google.protobuf protoc "$PROTOC_VERSION")
  plugin=$(tool io.grpc protoc-gen-grpc-java "$(sed -n 's|.*<grpc.version>\(.*\)<.*|\1|p' pom.xml)")
  rm -rf src/main/java/tenure/gen src/main/resources/tenure/gen
  ../../node_modules/.bin/buf generate ../../proto --template "
version: v2
managed:
  enabled: true
  override:
    - { file_option: java_package, path: tenure, value: tenure.gen }
plugins:
  - { protoc_builtin: java, protoc_path: '$protoc', out: src/main/java }
  - { local: '$plugin', out: src/main/java, opt: '@generated=omit' }"
  mkdir -p src/main/resources/tenure/gen
  cp -R ../fence/mysql ../fence/postgres src/main/resources/tenure/gen
}

case "${1:-}" in
  prepare) prepare ;;
  generate) generate ;;
  format) maven spotless:apply ;;
  check)
    prepare
    maven spotless:check surefire:test
    grep -h 'Tests run' target/surefire-reports/*.txt
    ;;
  driver)
    exec java -XX:+UseSerialGC -cp "target/classes:target/test-classes:$(<target/classpath)" tenure.conformance.Driver
    ;;
  *)
    echo "usage: dev.sh prepare|generate|format|check|driver" >&2
    exit 2
    ;;
esac
