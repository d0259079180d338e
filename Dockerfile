FROM python:3.12-slim

# PyPI's torch for Linux brings CUDA, and several gigabytes with it.
RUN pip install --no-cache-dir torch --index-url https://download.pytorch.org/whl/cpu

COPY . /source
RUN pip install --no-cache-dir "/source[postgres]" \
    && useradd --uid 10001 --create-home semwire \
    && install --directory --owner semwire --mode 700 /data

USER 10001
ENV SEMWIRE_HOME=/data \
    NUMBA_CACHE_DIR=/data/kernels \
    OMP_NUM_THREADS=1
WORKDIR /data
CMD ["semwire", "demo"]
