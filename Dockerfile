# The engine, with no project in it. Mount a project at /srv/project, or build on this as deploy/project/Dockerfile does.
# Temporal's native code needs glibc, so Alpine will not do.
FROM node:22-bookworm-slim AS build
WORKDIR /build
COPY package.json package-lock.json .npmrc ./
RUN npm ci
COPY . .
# The package, among the versions of its dependencies that the lock file names.
RUN npm pack \
  && npm prune --omit=dev \
  && mkdir node_modules/stepwell \
  && tar -xzf stepwell-*.tgz --strip-components=1 -C node_modules/stepwell \
  && chmod +x node_modules/stepwell/dist/client/cli/main.js \
  && ln -s ../stepwell/dist/client/cli/main.js node_modules/.bin/stepwell

FROM node:22-bookworm-slim
# The native code trusts the system's authorities, which this base lacks. Debian keeps only their latest version.
# hadolint ignore=DL3008
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates \
  && rm -rf /var/lib/apt/lists/*
# Above the project, so that its configuration can import "stepwell" and "zod".
COPY --from=build /build/node_modules /srv/node_modules
ENV NODE_ENV=production PATH=/srv/node_modules/.bin:$PATH
WORKDIR /srv/project
USER 1000:1000
EXPOSE 7280 9464
ENTRYPOINT ["stepwell"]
CMD ["--help"]
