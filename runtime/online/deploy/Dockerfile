# Build from the repository's root:
#   docker build -f runtime/online/deploy/Dockerfile --target arena -t arena:0.1.1 .
#   docker build -f runtime/online/deploy/Dockerfile --target master -t sendtable-master:0.1.1 .

FROM rust:1.95-bookworm AS source
WORKDIR /src
COPY . .

FROM source AS build-arena
RUN cargo build --locked --release -p arena

FROM source AS build-master
RUN cargo build --locked --release -p sendtable-online --features master --bin sendtable-master

FROM debian:bookworm-slim AS base
# By number, so that Kubernetes can tell that it is not root.
USER 65532:65532

FROM base AS master
COPY --from=build-master /src/target/release/sendtable-master /usr/local/bin/
# With no shell in between, SIGTERM reaches the program.
ENTRYPOINT ["sendtable-master"]

FROM base AS arena
COPY --from=build-arena /src/target/release/arena /usr/local/bin/
ENTRYPOINT ["arena"]
