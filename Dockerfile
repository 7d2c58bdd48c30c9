# Any Debian-like image with Python 3.11 or later, as `python3` with its venv module, will do.
ARG BASE=docker.io/library/python:3.13-slim

FROM ${BASE} AS build
RUN python3 -m venv /opt/twigline
ENV PATH=/opt/twigline/bin:$PATH
WORKDIR /source
COPY deploy/requirements.lock .
RUN pip install --no-cache-dir --require-hashes -r requirements.lock
COPY pyproject.toml README.md LICENSE ./
COPY twigline/*.py twigline/py.typed twigline/
COPY model model
COPY service service
COPY training training
RUN pip install --no-cache-dir --no-deps .

FROM ${BASE}
COPY --from=build /opt/twigline /opt/twigline
# numba's cache and the workers' shared metrics go to memory, so the root may be read-only.
ENV PATH=/opt/twigline/bin:$PATH \
    TWIGLINE_HOST=0.0.0.0 \
    TMPDIR=/dev/shm \
    NUMBA_CACHE_DIR=/dev/shm/numba
COPY --chmod=755 deploy/entrypoint.sh /opt/twigline/bin/entrypoint
RUN mkdir /opt/twigline/compiled && for model in fast accurate; do \
        echo "Birds sing." | NUMBA_CACHE_DIR=/opt/twigline/compiled \
        entrypoint parse --model $model --include constituents,confidence || exit 1; \
    done && chmod -R a+rX /opt/twigline/compiled
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s CMD ["python3", "-I", "-c", \
    "import http.client, os, sys; c = http.client.HTTPConnection('127.0.0.1', int(os.environ.get('TWIGLINE_PORT', 8000))); c.request('GET', '/health'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["entrypoint"]
CMD ["serve"]
