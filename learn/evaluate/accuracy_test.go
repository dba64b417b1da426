package evaluate

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sqlgloss/internal/testserver"
)

func TestAccuracyScoresTheLaterTurnsOfAConversation(t *testing.T) {
	server := testserver.Shared(t, testserver.MariaDB)
	database := server.Database(t, "CREATE TABLE products (id INT PRIMARY KEY, name TEXT, price INT)",
		"INSERT INTO products VALUES (1, 'rake', 5), (2, 'spade', 15), (3, 'mower', 90)")
	const turns = `{"db_id": %q, "turns": [
		{"question": "how many products have a price over 10", "query": "SELECT 2"},
		{"question": "over 50?", "query": "SELECT 1"},
		{"question": "over 1?", "query": "SELECT 99"}]}`
	file := filepath.Join(t.TempDir(), "conversations.jsonl")
	if err := os.WriteFile(file, fmt.Appendf(nil, turns, database), 0o600); err != nil {
		t.Fatal(err)
	}
	var report, misses strings.Builder
	options := Options{Questions: file, DSN: server.DSN(""), Every: 1, Misses: &misses}
	if err := Accuracy(t.Context(), options, &report); err != nil {
		t.Fatal(err)
	}
	if !strings.HasPrefix(report.String(), "answered after a right turn, edit \"value\": 1/2\nright 50.0% of 2 ") {
		t.Errorf("the report is %s", &report)
	}
	if strings.Count(misses.String(), "\n") != 1 || !strings.Contains(misses.String(), `"question":"over 1?"`) {
		t.Errorf("the misses are %s", &misses)
	}
}
