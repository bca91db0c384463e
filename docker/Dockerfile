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
RUN make install
# A published port arrives from outside the container's loopback.
RUN sed 's/^bind .*/bind 0.0.0.0\nprotected-mode no/; /^# Loopback only/d' redis.conf.example >redis.conf

FROM ${REDIS_IMAGE}
COPY --from=build /usr/local/lib/ironbloom /usr/local/lib/ironbloom
COPY --from=build /src/redis.conf /etc/ironbloom/redis.conf
RUN install -d -o redis -g redis /data
USER redis
WORKDIR /data
VOLUME /data
EXPOSE 6379
# The base image's entrypoint would load Redis 8's own Bloom module, which cannot run beside ours.
ENTRYPOINT ["redis-server", "/etc/ironbloom/redis.conf"]
CMD []
