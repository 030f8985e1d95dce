FROM python:3.14-slim

ENV PIP_NO_CACHE_DIR=1 \
    NUMBA_CACHE_DIR=/home/tracklens/kernels \
    TRACKLENS_DATA_DIR=/data

COPY . /source
RUN pip install --only-binary :all: --constraint /source/constraints.txt "/source[dask]" \
    && useradd --create-home --uid 10001 tracklens \
    && install --directory --owner tracklens --mode 700 /data

USER tracklens
WORKDIR /home/tracklens
VOLUME /data
EXPOSE 8050

HEALTHCHECK --start-period=30s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8050/health', timeout=5)"]
CMD ["tracklens", "serve", "--host", "0.0.0.0", "--port", "8050", "--no-browser"]
