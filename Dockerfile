FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /out/sqlgloss ./cmd/sqlgloss \
 && mkdir -m 700 /out/audit

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/sqlgloss /sqlgloss
COPY --from=build --chown=65532:65532 /out/audit /var/lib/sqlgloss
USER 65532:65532
# A container's loopback cannot be published. Choose who may connect with -p.
ENV SQLGLOSS_LISTEN=0.0.0.0:3307 SQLGLOSS_AUDIT_DIR=/var/lib/sqlgloss
# docker stop kills after 10 s, and the last records must be written by then.
ENV SQLGLOSS_SHUTDOWN_TIMEOUT=7s
VOLUME /var/lib/sqlgloss
EXPOSE 3307
ENTRYPOINT ["/sqlgloss"]
CMD ["serve"]
