# From the top of the checkout:
#   docker build -f deploy/Dockerfile --target cpu  -t streamd:cpu .
#   docker build -f deploy/Dockerfile --target cuda -t streamd:cuda .
# --build-arg PACKAGES=s3fs adds packages, such as the one for evidence in S3.

FROM python:3.12-slim-trixie AS python
ENV PATH=/opt/streamd/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1

FROM python AS build-cuda
RUN python -m venv /opt/streamd
# PyPI's torch brings its CUDA libraries. The driver comes from the host.
RUN pip install torch==2.13.0
COPY . /source
ARG PACKAGES=""
RUN pip install "/source[pages]" $PACKAGES

FROM python AS build-cpu
RUN python -m venv /opt/streamd
RUN pip install --index-url https://download.pytorch.org/whl/cpu torch==2.13.0+cpu
COPY . /source
ARG PACKAGES=""
RUN pip install "/source[pages]" $PACKAGES

FROM python AS runtime
# Redis is for a container that runs alone, with no STREAMD_REDIS.
RUN apt-get update \
    && apt-get install -y --no-install-recommends redis-server \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-create-home --home-dir /data streamd \
    && install -d -o streamd -g streamd -m 0700 /data
USER 10001:10001
# The model is downloaded under HOME at the first start.
ENV HOME=/data STREAMD_DATA_DIR=/data/streamd STREAMD_LISTEN=0.0.0.0:8470
WORKDIR /data
VOLUME /data
EXPOSE 8470
# A cheap request, which finds the daemon on any port and with or without TLS.
HEALTHCHECK --start-period=15m CMD ["streamd", "token", "ls"]
ENTRYPOINT ["streamd"]
CMD ["serve"]

FROM runtime AS cuda
# GKE mounts the driver at /usr/local/nvidia, and leaves it to the image to look there.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    PATH=$PATH:/usr/local/nvidia/bin \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib64:/usr/local/nvidia/lib
COPY --from=build-cuda /opt/streamd /opt/streamd

FROM runtime AS cpu
COPY --from=build-cpu /opt/streamd /opt/streamd
