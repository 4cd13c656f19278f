# From the project's root:
#   docker build -f deploy/Dockerfile -t lapse .                         lapse alone
#   docker build -f deploy/Dockerfile -t lapse-stack --target stack .    with all that compose.yaml needs
# The base needs apt and OpenSSL 3.
ARG BASE_IMAGE=debian:bookworm-slim

FROM ${BASE_IMAGE} AS build
SHELL ["/bin/bash", "-euo", "pipefail", "-c"]
WORKDIR /source
COPY deploy/setup.sh deploy/
RUN source deploy/setup.sh && install_packages "${build_packages[@]}"
COPY . .
ARG BUILD_TYPE=Release
# The libraries' packages change their names between releases, so the programs are asked what they need.
RUN source deploy/setup.sh && configure -DCMAKE_BUILD_TYPE="$BUILD_TYPE" && compile \
 && cc -O2 -D_GNU_SOURCE -shared -fPIC -o build/skew.so deploy/stack/skew.c \
 && objdump -p build/lapse build/lapse-server | awk '$1 == "NEEDED" { print "*/" $2 }' \
    | xargs dpkg-query --search | cut -d: -f1 | sort -u >build/packages

FROM ${BASE_IMAGE} AS libraries
COPY --from=build /source/build/packages /usr/local/share/lapse/
RUN apt-get update -qq \
 && xargs -a /usr/local/share/lapse/packages apt-get install -qq --no-install-recommends \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 6379 --user-group --home-dir /data --shell /usr/sbin/nologin lapse \
 && install -d -o lapse -g lapse /data
WORKDIR /data

FROM libraries AS stack
# redis-tools holds Redis and Sentinel as one program, which acts by its name. Drills cut links with nftables.
RUN apt-get update -qq \
 && apt-get install -qq --no-install-recommends redis-tools nftables \
 && rm -rf /var/lib/apt/lists/* \
 && ln -s /usr/bin/redis-check-rdb /usr/local/bin/redis-sentinel \
 && ln -s /usr/bin/redis-check-rdb /usr/local/bin/redis-server \
 && install -d -o lapse -g lapse /certs /password
COPY --from=build /source/build/skew.so /usr/local/lib/
COPY --from=build /source/deploy/stack/stack /source/build/lapse /source/build/lapse-server /usr/local/bin/
USER 6379:6379

FROM libraries AS node
COPY --from=build /source/build/lapse /source/build/lapse-server /usr/local/bin/
USER 6379:6379
VOLUME /data
EXPOSE 6379
CMD ["lapse-server", "--bind", "* -::*"]
