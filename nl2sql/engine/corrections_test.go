package engine

import (
	"strings"
	"testing"

	"sqlgloss/internal/shoptest"
	"sqlgloss/nl2sql/interpret"
)

func TestACodeIsCountedWhereItIsUsed(t *testing.T) {
	db := shoptest.Schema(t, `CREATE TABLE payment_types (code CHAR(1) PRIMARY KEY, name TEXT);
		INSERT INTO payment_types VALUES ('R', 'Refund'), ('S', 'Sale');
		CREATE TABLE ledger (id INT PRIMARY KEY, type_code CHAR(1) REFERENCES payment_types (code));`)
	interpret.Schema(db)
	for where, isOfLedger := range map[string]bool{" WHERE name = 'Refund'": true, "": false} {
		b := beamOf(t, Prepare(db), "how many refunds", "SELECT COUNT(*) FROM payment_types"+where)
		query := b.readings[0].written.Clone()
		b.countRowsWithCode(query)
		if sql := b.newReading(query).SQL; strings.Contains(sql, "FROM ledger") != isOfLedger {
			t.Error(sql)
		}
	}
}
