# Untested: no Docker engine has built this file. See docs/deploy.md.

FROM node:24-bookworm-slim AS package
WORKDIR /src
COPY . .
# Installing also builds the library and the console.
RUN npm ci && npm pack --ignore-scripts --pack-destination /tmp

FROM node:24-bookworm-slim
WORKDIR /app
COPY --from=package /tmp/signalbox-*.tgz /tmp/
RUN npm init -y && npm pkg set type=module \
  && npm install --ignore-scripts /tmp/signalbox-*.tgz && npm cache clean --force \
  && install -d -o node -g node -m 700 /data
# The demo. Put your own flows and their dependencies in its place.
COPY examples flows

USER node
WORKDIR /data
VOLUME /data
ENV SIGNALBOX_HOST=0.0.0.0 SIGNALBOX_PORT=3000 SIGNALBOX_LOG_FORMAT=json PATH=/app/node_modules/.bin:$PATH
EXPOSE 3000
HEALTHCHECK --interval=10s --start-period=60s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.SIGNALBOX_PORT}/api/ready`).then((r) => process.exit(r.ok ? 0 : 1))"]
ENTRYPOINT ["signalbox"]
CMD ["start", "/app/flows/flows.ts"]
