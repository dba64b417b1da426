# Ten rules such as a site might have. Each statement is tested against all of them, and the loads match none.
rules:
  - {name: no-mass-change, when: {risk: no_where}, unless: {user: migrator}, then: deny}
  - {name: no-drops, when: {kind: drop_*}, unless: {user: migrator}, then: deny}
  - {name: no-server-files, when: {risk: server_file}, then: deny}
  - {name: payroll-is-for-hr, when: {table: hr.payroll}, unless: {user: hr}, then: deny}
  - {name: ledger-writes, when: {table: ledger, writes: true}, unless: {client: 10.0.0.0/8}, then: confirm}
  - {name: analysts-only-read, when: {user: [ann, bob], writes: true}, then: deny}
  - {name: night-work, when: {program: mysql, outside-hours: 'Mon-Fri 08:00-18:00'}, then: alert}
  - {name: mass-read, when: {table: customers, min-rows: 10000}, then: alert}
  - {name: slow, when: {min-duration: 60s}, then: alert}
  - {name: logging-change, when: {risk: logging_change}, then: alert}
