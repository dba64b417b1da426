version: "2"
run:
  build-tags: [gms_pure_go]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, lll, misspell, nolintlint, unconvert, usetesting, wastedassign]
  exclusions:
    presets: [std-error-handling]
  settings:
    lll:
      line-length: 120
    depguard:
      rules:
        parser:
          list-mode: lax
          files: ["!${config-path}/sqlgraph/**", "!$test"]
          deny: [{pkg: github.com/pingcap/tidb/pkg/parser$, desc: "only sqlgraph calls the parser, within its caps"}]
        proxy:
          <<: &ours
            list-mode: lax
            deny: [{pkg: sqlgloss/, desc: docs/architecture.md gives the direction of imports}]
          files: ["${config-path}/proxy/**", "!$test"]
          allow: [sqlgloss/proxy, sqlgloss/sqlgraph/sqlsession]
        gateway:
          <<: *ours
          files: ["${config-path}/gateway/**", "!$test"]
          allow:
            - sqlgloss/gateway
            - sqlgloss/policy$
            - sqlgloss/catalog
            - sqlgloss/proxy
            - sqlgloss/record
            - sqlgloss/nl2sql
            - sqlgloss/audit
            - sqlgloss/sqlgraph
            - sqlgloss/internal/logtext
        policy:
          <<: *ours
          files: ["${config-path}/policy/**", "!$test"]
          allow:
            - sqlgloss/policy
            - sqlgloss/internal/logtext
            - sqlgloss/review
            - sqlgloss/audit
            - sqlgloss/sqlgraph
            - sqlgloss/internal/spelling
        sqlgraph:
          <<: *ours
          files: ["${config-path}/sqlgraph/**", "!$test"]
          allow:
            - sqlgloss/sqlgraph
            - sqlgloss/internal/logtext
            - sqlgloss/internal/spelling
        record:
          <<: *ours
          files: ["${config-path}/record/**", "!$test"]
          allow:
            - sqlgloss/record
            - sqlgloss/policy$
            - sqlgloss/catalog
            - sqlgloss/sqlgraph
            - sqlgloss/explain
            - sqlgloss/audit
            - sqlgloss/proxy
            - sqlgloss/internal/logtext
        explain:
          <<: *ours
          files: ["${config-path}/explain/**", "!$test"]
          allow:
            - sqlgloss/explain
            - sqlgloss/sqlgraph
            - sqlgloss/model
            - sqlgloss/internal/spelling
        catalog:
          <<: *ours
          files: ["${config-path}/catalog/**", "!$test"]
          allow:
            - sqlgloss/catalog
            - sqlgloss/sqlgraph
            - sqlgloss/internal/spelling
        nl2sql:
          <<: *ours
          files: ["${config-path}/nl2sql/**", "!$test"]
          allow:
            - sqlgloss/nl2sql
            - sqlgloss/catalog
            - sqlgloss/sqlgraph
            - sqlgloss/model
            - sqlgloss/internal/spelling
        learn:
          <<: *ours
          files: ["${config-path}/learn/**", "!$test"]
          allow:
            - sqlgloss/learn
            - sqlgloss/nl2sql
            - sqlgloss/explain
            - sqlgloss/record
            - sqlgloss/catalog
            - sqlgloss/audit
            - sqlgloss/sqlgraph
            - sqlgloss/model
            - sqlgloss/internal/spelling
        model:
          <<: *ours
          files: ["${config-path}/model/**", "!$test"]
          allow:
            - sqlgloss/model
        audit:
          <<: *ours
          files: ["${config-path}/audit/**", "!$test"]
          allow:
            - sqlgloss/audit
            - sqlgloss/sqlgraph/sqlkind
        ingest:
          <<: *ours
          files: ["${config-path}/ingest/**", "!$test"]
          allow:
            - sqlgloss/ingest
            - sqlgloss/catalog
            - sqlgloss/record
            - sqlgloss/audit
            - sqlgloss/sqlgraph
            - sqlgloss/internal/logtext
        observer:
          <<: *ours
          files: ["${config-path}/observer/**", "!$test"]
          allow:
            - sqlgloss/observer
            - sqlgloss/record
            - sqlgloss/catalog
            - sqlgloss/audit
            - sqlgloss/proxy
            - sqlgloss/review$
            - sqlgloss/sqlgraph
            - sqlgloss/internal/logtext
        ship:
          <<: *ours
          files: ["${config-path}/ship/**", "!$test"]
          allow:
            - sqlgloss/ship
            - sqlgloss/audit
            - sqlgloss/review/store
        review:
          <<: *ours
          files: ["${config-path}/review/**", "!${config-path}/review/ask/**", "!$test"]
          allow:
            - sqlgloss/review
            - sqlgloss/audit
            - sqlgloss/sqlgraph
            - sqlgloss/internal/tabular
        review-ask:
          <<: *ours
          files: ["${config-path}/review/ask/**", "!$test"]
          allow:
            - sqlgloss/review$
            - sqlgloss/nl2sql
        config:
          <<: *ours
          files: ["${config-path}/config/**", "!$test"]
          allow:
            - sqlgloss/config
            - sqlgloss/internal/spelling
        service:
          <<: *ours
          files: ["${config-path}/service/**", "!$test"]
          allow:
            - sqlgloss/service
            - sqlgloss/policy
            - sqlgloss/explain$
            - sqlgloss/observer
            - sqlgloss/config
            - sqlgloss/proxy
            - sqlgloss/gateway
            - sqlgloss/record
            - sqlgloss/nl2sql
            - sqlgloss/audit
            - sqlgloss/ship
            - sqlgloss/review
            - sqlgloss/sqlgraph
formatters:
  enable: [gofmt]
