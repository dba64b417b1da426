package service

import (
	"time"

	"sqlgloss/config"
	"sqlgloss/review"
)

func limitOf(sum *config.Sum) *review.Limit {
	if sum == nil {
		return nil
	}
	return &review.Limit{
		Rows: uint64(max(sum.Rows, 0)), Statements: uint64(max(sum.Statements, 0)),
		Within: time.Duration(sum.Within), Per: sum.Per,
	}
}
