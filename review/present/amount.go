package present

import "sqlgloss/review"

// Amount gives what a limit has counted, such as "10,000 rows in 20 statements". last is the latest of those records.
func Amount(limit review.Limit, a review.Amount, last *review.Entry) string {
	switch {
	case limit.Rows > 0:
		return Count(a.Rows, "row") + " in " + Count(a.Statements, "statement")
	case last.IsStatement():
		return Count(a.Statements, "statement")
	}
	return Count(a.Statements, "event")
}
