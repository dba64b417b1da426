# The shapes of statement that each account has used. A rule names this file as its baseline.
# Remove a shape that should not be allowed. Only user, digest and command count; the rest is for the reader.
version: 1
first: 2026-03-02T09:00:01Z
last: 2026-03-02T09:00:03Z
accounts:
  - user: "ann"
    shapes:
      - english: "Deletes the orders whose id is parameter 1 or parameter 2."
        sql: "DELETE FROM orders WHERE id IN (?, ?)"
        runs: 1
        digest: "843a383e21a84fd647c325d3a0b27355"
      - english: "Lists the name of the customers whose id is parameter 1."
        sql: "SELECT name FROM customers WHERE id = ?"
        runs: 2
        digest: "b32cf795eb562be6759dd6e72fe05a13"
