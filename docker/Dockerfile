# From the repository's root: docker build -f docker/Dockerfile -t ironbloom .

# The builder's C library must be no newer than the server's.
ARG BUILD_IMAGE=rust:1-bookworm
ARG REDIS_IMAGE=redis:8.8

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY Cargo.toml ./
COPY scripts/setup scripts/
RUN scripts/setup build
COPY . .
RUN make all
# A published port arrives from outside the container's loopback, where protected mode asks for a
# password. On Redis 6.2 any bind line would turn that off.
RUN sed 's/^bind .*/protected-mode yes/; /^# Loopback only/d' redis.conf.example >redis.conf

FROM ${REDIS_IMAGE}
COPY --from=build /src/target/release/libironbloom.so /usr/local/lib/ironbloom/
COPY --from=build /src/target/release/ironbloom /usr/local/bin/
COPY --from=build /src/redis.conf /etc/ironbloom/redis.conf
RUN install -d -o redis -g redis /data
USER redis
WORKDIR /data
VOLUME /data
EXPOSE 6379
# The base image's entrypoint would load Redis 8's own Bloom module, which cannot run beside ours.
ENTRYPOINT ["redis-server", "/etc/ironbloom/redis.conf"]
CMD []
