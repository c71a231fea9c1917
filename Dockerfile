FROM denoland/deno:2.9.6 AS build
WORKDIR /src
COPY . .
RUN deno install --frozen && deno task compile --output /out/ctx

# Git is for the git tools and sources; CI systems need the shell.
FROM debian:trixie-slim
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates git \
  && rm -rf /var/lib/apt/lists/* \
  && useradd --uid 10001 --create-home ctx \
  && install --directory --owner ctx /workspace \
  && install --directory --mode 1777 /state
COPY --from=build /out/ctx /usr/local/bin/ctx
COPY --from=build /src/dist/THIRD_PARTY_NOTICES.txt /usr/share/doc/ctx/
# Any --user can keep a journal here; ctx makes its own folders private.
ENV CTX_STATE_DIR=/state
USER 10001
WORKDIR /workspace
ENTRYPOINT ["ctx"]
CMD ["--help"]
