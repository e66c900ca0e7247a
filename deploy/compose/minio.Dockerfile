# MinIO no longer publishes images. This is conda-forge's build, which the tests run too.
FROM mambaorg/micromamba:2.3.2
USER 0
RUN micromamba install --yes --name base --channel conda-forge minio-server curl \
  && micromamba clean --all --yes \
  && install --directory --owner 1000 --group 1000 /data
ENV PATH=/opt/conda/bin:$PATH HOME=/tmp
USER 1000:1000
ENTRYPOINT ["minio"]
