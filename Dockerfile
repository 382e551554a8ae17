FROM python:3.11-slim

COPY pyproject.toml requirements.lock README.md LICENSE /source/
COPY voidly_assets /source/voidly_assets
RUN pip install --no-cache-dir --constraint /source/requirements.lock '/source[cluster]' && rm -r /source

RUN useradd --create-home voidly && install --directory --owner voidly /data /dagster
COPY --chown=voidly deploy/dagster.yaml /dagster/
USER voidly
WORKDIR /dagster
ENV VOIDLY_DATA=/data DAGSTER_HOME=/dagster
CMD ["voidly", "--help"]
