package guard

import (
	"errors"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"sqlgloss/sqlgraph"
	"sqlgloss/sqlgraph/sqltext"
)

// Harmless is Read for a SELECT of any tables. The caller must see to it that none is a view, which may call anything.
func Harmless(sql string, d sqltext.Dialect) error {
	root, err := parse(sql, d)
	if err != nil {
		return err
	}
	if !isRead(root) {
		return errors.New("it is not a plain read")
	}
	sqlgraph.Walk(root, func(node ast.Node) bool {
		if err == nil {
			err = checkNode(node, d)
		}
		if column, ok := node.(*ast.ColumnName); ok && column.Name.L == "nextval" {
			err = errors.New("it may advance a sequence") // in MariaDB's Oracle mode
		}
		return err == nil
	})
	return err
}
