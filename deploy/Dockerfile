# From the repository's root: docker build -f deploy/Dockerfile -t rasid:0.2.0 .
FROM python:3.11-slim AS base
# Numba's cache is keyed by the processor. With one name for all, the kernels compiled here serve every machine.
# The root may be read-only, so bytecode is written now too, the standard library's included.
ENV PATH=/opt/rasid/bin:$PATH \
    PYTHONPYCACHEPREFIX=/opt/rasid/bytecode \
    NUMBA_CPU_NAME=generic \
    OMP_NUM_THREADS=1

FROM base AS build
COPY pyproject.toml README.md /src/
COPY service/rasid /src/service/rasid
RUN python -m venv --without-pip /opt/rasid/venv \
 && pip --python /opt/rasid/venv/bin/python install --no-compile /src \
 && find /opt/rasid/venv -type d -name tests -prune -exec rm -r {} +
COPY deploy/image/rasid /opt/rasid/bin/
COPY deploy/image/precompile.py /src/
RUN chmod 755 /opt/rasid/bin/rasid \
 && rm -rf /opt/rasid/bytecode \
 && NUMBA_CACHE_DIR=/opt/rasid/kernels /opt/rasid/venv/bin/python /src/precompile.py

FROM base
COPY --from=build /opt/rasid /opt/rasid
ENV NUMBA_CACHE_DIR=/tmp/kernels \
    RASID_WEB_HOST=0.0.0.0
USER 65532:65532
EXPOSE 6066
ENTRYPOINT ["rasid"]
CMD ["worker"]
