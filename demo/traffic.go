package main

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// visitor is one of the made-up accounts that keep the console busy.
type visitor struct{ user, program, grants string }

var (
	website = visitor{"webshop", "storefront", "SELECT, INSERT, UPDATE, DELETE"}
	analyst = visitor{"noor", "mycli", "SELECT"}
	admin   = visitor{"dba", "mysql", "ALL"}

	visitors = []visitor{website, analyst, admin}
)

const basketsTable = "CREATE TABLE web.baskets " +
	"(id INT AUTO_INCREMENT PRIMARY KEY, customer_id INT, product_id INT, quantity INT)"

// visitorStatements make the accounts, and a database of their own: the visitors
// leave the shop's rows as they are, so that the prompt's answers can be checked.
func visitorStatements() []string {
	all := []string{"CREATE DATABASE web", basketsTable}
	for _, v := range visitors {
		all = append(all, "CREATE USER "+v.user, "GRANT "+v.grants+" ON *.* TO "+v.user)
	}
	return append(all, "GRANT GRANT OPTION ON *.* TO "+admin.user)
}

// habit is something that a visitor does again and again. Each # in its SQL stands for an id.
type habit struct {
	who    visitor
	weight int
	rows   uint64 // in the made-up history
	sql    string
}

var habits = []habit{
	{website, 6, 1, "SELECT name, price, stock FROM products WHERE id = #"},
	{website, 3, 5, "SELECT id, status, total FROM orders WHERE customer_id = # ORDER BY order_date DESC LIMIT 5"},
	{website, 2, 1, "SELECT name, email FROM customers WHERE id = #"},
	{website, 2, 3, "SELECT p.name, l.quantity FROM order_lines l JOIN products p ON p.id = l.product_id " +
		"WHERE l.order_id = #"},
	{website, 3, 1, "INSERT INTO web.baskets (customer_id, product_id, quantity) VALUES (#, #, 1)"},
	{website, 1, 1, "UPDATE web.baskets SET quantity = quantity + 1 WHERE customer_id = #"},
	{website, 1, 1, "DELETE FROM web.baskets WHERE customer_id = #"},
	{analyst, 1, 8, "SELECT country, COUNT(*) FROM customers GROUP BY country"},
	{analyst, 1, 5, "SELECT c.name, SUM(o.total) AS spent FROM customers c JOIN orders o ON o.customer_id = c.id " +
		"WHERE o.status = 'shipped' GROUP BY c.id, c.name ORDER BY spent DESC LIMIT 5"},
}

func pickHabit(among []habit, random *rand.Rand) habit {
	var pool []habit
	for _, h := range among {
		for range h.weight {
			pool = append(pool, h)
		}
	}
	h := pool[random.IntN(len(pool))]
	for strings.Contains(h.sql, "#") {
		h.sql = strings.Replace(h.sql, "#", fmt.Sprint(1+random.IntN(60)), 1)
	}
	return h
}

// incidents happen once, and give the daily review something to find.
var incidents = []habit{
	{who: analyst, sql: "SELECT order_id, product_id, quantity FROM order_lines"},
	{who: analyst, sql: "SELECT name FROM customers " +
		"WHERE id NOT IN (SELECT customer_id FROM orders WHERE total > 100) AND country = 'France'"},
	{who: analyst, sql: "UPDATE staff SET salary = salary * 2 WHERE first_name = 'Noor'"},
	{who: admin, sql: "BEGIN"},
	{who: admin, sql: "DELETE FROM web.baskets"},
	{who: admin, sql: "ROLLBACK"},
	{who: admin, sql: "CREATE TABLE web.wish_lists (id INT PRIMARY KEY, customer_id INT)"},
	{who: admin, sql: "CREATE TABLE web.wishes (id INT PRIMARY KEY, list_id INT, product_id INT, " +
		"FOREIGN KEY (list_id) REFERENCES web.wish_lists (id) ON DELETE CASCADE)"},
	{who: website, sql: "INSERT INTO web.wish_lists VALUES (1, 7)"},
	{who: website, sql: "INSERT INTO web.wishes VALUES (1, 1, 12), (2, 1, 31)"},
	{who: website, sql: "DELETE FROM web.wish_lists WHERE customer_id = 7 /*end_user='elif',route='%2Faccount'*/"},
	{who: admin, sql: "GRANT SELECT ON shop.* TO noor"},
}

// traffic sends the visitors' statements through the proxy.
type traffic struct {
	random *rand.Rand
	conns  map[visitor]*sql.DB
}

// startTraffic sends the first statements, and then one every few seconds until stop is called.
func startTraffic(ctx context.Context, proxy string) (stop func()) {
	t := traffic{rand.New(rand.NewPCG(3, 4)), map[visitor]*sql.DB{}}
	for _, v := range visitors {
		t.conns[v] = connect(proxy, v.user, v.program)
	}
	for range 20 {
		t.send(ctx, pickHabit(habits, t.random))
	}
	for _, h := range incidents {
		t.send(ctx, h)
	}
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for ctx.Err() == nil {
			t.send(ctx, pickHabit(habits, t.random))
			select {
			case <-ctx.Done():
			case <-time.After(time.Duration(2+t.random.IntN(6)) * time.Second):
			}
		}
	}()
	return func() {
		cancel()
		<-done
		for _, db := range t.conns {
			db.Close()
		}
	}
}

func (t traffic) send(ctx context.Context, h habit) {
	_, _ = t.conns[h.who].ExecContext(ctx, h.sql) // the log has any error, and some are meant
}
