# From the repository's root:
#   docker build -f deploy/Dockerfile -t qsprcore:0.1.0 .
#   docker build -f deploy/Dockerfile -t qsprcore:0.1.0-gpu --build-arg EXTRAS=all,gpu .
# The GPU image takes CUDA from TensorFlow's wheels, so a node needs only its driver.
FROM python:3.11-slim AS build
ARG EXTRAS=all
WORKDIR /source
COPY pyproject.toml requirements.lock README.md LICENSE ./
COPY cluster cluster
COPY datasets datasets
COPY jobs jobs
COPY qsprcore qsprcore
RUN python -m venv /opt/qspr \
 && /opt/qspr/bin/pip install --no-cache-dir --constraint requirements.lock ".[${EXTRAS}]"

FROM python:3.11-slim
# OpenMP for XGBoost and tblite; the others for RDKit's drawings.
RUN apt-get update \
 && apt-get install -y --no-install-recommends libgomp1 libxrender1 libxext6 libexpat1 \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --create-home qspr \
 && install -d -o qspr -m 700 /data /etc/qspr/tls
COPY --from=build /opt/qspr /opt/qspr
ENV PATH=/opt/qspr/bin:$PATH QSPR_TLS=/etc/qspr/tls QSPR_CACHE=/tmp/cache MPLCONFIGDIR=/tmp/matplotlib
USER 10001
WORKDIR /data
CMD ["qspr", "--help"]
