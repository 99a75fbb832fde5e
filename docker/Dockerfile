# Build from the repository's root: docker build -f docker/Dockerfile -t causal-bounds .

FROM rust:1.95-bookworm AS build
# The build script installs the libtorch that crates/search/libtorch pins, with micromamba.
COPY --from=mambaorg/micromamba:2.3.2 /bin/micromamba /usr/local/bin/
ENV CAUSAL_BOUNDS_NATIVE_DIR=/opt/native
WORKDIR /source
COPY . .
# The cache may also hold the libtorch of earlier pins, so the binary is asked which one it uses.
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    --mount=type=cache,target=/opt/native \
    cargo build --release --locked --bin causal-bounds \
    && mkdir -p /image/bin /image/lib \
    && cp target/release/causal-bounds /image/bin/ \
    && torch=$(ldd target/release/causal-bounds | awk '$1 == "libtorch_cpu.so" { print $3 }') \
    && cp -a "$(dirname "$torch")"/*.so* /image/lib/

FROM debian:bookworm-slim
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --home-dir /data --create-home causal-bounds
COPY --from=build /image/bin/ /usr/local/bin/
# The binary's own search path names the build stage's folder, so it is given this one.
COPY --from=build /image/lib/ /opt/libtorch/
ENV LD_LIBRARY_PATH=/opt/libtorch \
    CAUSAL_BOUNDS_LISTEN=0.0.0.0:8080 \
    CAUSAL_BOUNDS_DATABASE=sqlite:///data/causal-bounds.db
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=3s --start-period=20s \
    CMD ["env", "-u", "LD_LIBRARY_PATH", "curl", "-fsS", "--noproxy", "*", "http://127.0.0.1:8080/healthz"]
ENTRYPOINT ["causal-bounds"]
CMD ["serve"]
