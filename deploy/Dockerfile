# From the repository's root: docker build -f deploy/Dockerfile -t rasid:0.2.0 .
FROM python:3.15-slim AS base
# Numba's cache is keyed by the processor's name and features. With no features named, the name alone decides, so the
# kernels compiled here serve other machines. The entry point chooses the name.
# The root may be read-only, so bytecode is written now too, the standard library's included.
ENV PATH=/opt/rasid/bin:$PATH \
    PYTHONPYCACHEPREFIX=/opt/rasid/bytecode \
    NUMBA_CPU_FEATURES="" \
    OMP_NUM_THREADS=1

FROM base AS build
COPY pyproject.toml README.md /src/
COPY service/rasid /src/service/rasid
RUN python -m venv --without-pip /opt/rasid/venv \
 && pip --python /opt/rasid/venv/bin/python install --no-compile "/src[msk]" \
 && find /opt/rasid/venv -type d -name tests -prune -exec rm -r {} +
COPY deploy/image/rasid deploy/image/rasid-processors /opt/rasid/bin/
COPY deploy/image/precompile.py /src/
RUN chmod 755 /opt/rasid/bin/* \
 && rm -rf /opt/rasid/bytecode \
 && rasid-processors | xargs -P 2 -I % \
    env NUMBA_CPU_NAME=% NUMBA_CACHE_DIR=/opt/rasid/kernels/% /opt/rasid/venv/bin/python /src/precompile.py

FROM base
COPY --from=build /opt/rasid /opt/rasid
ENV NUMBA_CACHE_DIR=/tmp/kernels \
    RASID_WEB_HOST=0.0.0.0
USER 65532:65532
EXPOSE 6066 6067
ENTRYPOINT ["rasid"]
CMD ["worker"]
