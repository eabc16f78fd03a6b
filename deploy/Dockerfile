# From the repository's root:  docker build -f deploy/Dockerfile -t xiyi:0.1.0 .
FROM mambaorg/micromamba:2.3.3 AS build
WORKDIR /tmp/source
COPY --chown=$MAMBA_USER environment.yml environment-pip.yml ./
RUN micromamba install --yes --name base --file environment.yml \
    && micromamba create --yes --prefix /tmp/pip --file environment-pip.yml \
    && micromamba clean --all --yes
COPY --chown=$MAMBA_USER . .
ARG MAMBA_DOCKERFILE_ACTIVATE=1
RUN PATH=$PATH:/tmp/pip/bin \
    cmake --preset release -DXIYI_BUILD_TESTS=OFF -DCMAKE_PREFIX_PATH=/opt/conda \
    && cmake --build build/release --parallel "$(nproc)" --target xiyi xiyi_cli \
    && cmake --install build/release --prefix /tmp/xiyi

FROM debian:12-slim
COPY --from=build /opt/conda/ssl/cacert.pem /etc/ssl/certs/ca-certificates.crt
COPY --from=build /tmp/xiyi /opt/xiyi
RUN useradd --uid 10001 --create-home xiyi
USER 10001
# Packed weights suit one instruction set, so each container makes its own.
ENV PATH=/opt/xiyi/bin:$PATH HF_HOME=/home/xiyi/models XIYI_CACHE_DIR=/tmp/xiyi

# The image holds the default model, and so starts with no network.
ARG HF_ENDPOINT=https://huggingface.co
RUN xiyi pull && rm -rf /tmp/xiyi

EXPOSE 8000 8001 8002
ENTRYPOINT ["xiyi"]
CMD ["serve", "--host", "0.0.0.0"]
