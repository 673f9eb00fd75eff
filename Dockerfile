FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --bin charter

FROM debian:bookworm-slim
# charter runs git, and the charter-wake job runs curl.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 charter \
    && git config --system safe.directory '*'
COPY --from=build /source/target/release/charter /usr/local/bin/charter
# A runner's checkout belongs to root, hence safe.directory. There is no ENTRYPOINT, because a
# runner starts a shell in the image.
USER charter
CMD ["charter", "--help"]
