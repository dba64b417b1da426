// Command sqlgloss-demo runs the proxy in front of a made-up shop in an embedded
// database. It gives a short tour, and then a prompt, with the console beside it.
package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/go-sql-driver/mysql"

	"sqlgloss/config"
	"sqlgloss/service"
)

func main() {
	flags := flag.NewFlagSet("sqlgloss-demo", flag.ExitOnError) // the embedded database adds its own to the global set
	listen := flags.String("listen", "127.0.0.1:3307", "the proxy's address")
	console := flags.String("console", "127.0.0.1:0", "the console's address; port 0 takes a free one")
	_ = flags.Parse(os.Args[1:]) // it exits on an error
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if err := run(ctx, *listen, *console); err != nil {
		fmt.Fprintln(os.Stderr, "sqlgloss-demo:", err)
		if errors.Is(err, syscall.EADDRINUSE) {
			fmt.Fprintln(os.Stderr, "Choose another port: make demo ARGS='-listen 127.0.0.1:0'")
		}
		os.Exit(1)
	}
}

func run(ctx context.Context, listen, console string) (err error) {
	dir, err := os.MkdirTemp("", "sqlgloss-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	files := filepath.Join(dir, "files")
	if err := os.Mkdir(files, 0o700); err != nil {
		return err
	}
	database, err := startDatabase(ctx, files)
	if err != nil {
		return err
	}
	defer database.Close()

	alerts, err := startReceiver()
	if err != nil {
		return err
	}
	defer alerts.close()

	cfg := shopSettings(dir)
	cfg.Listen = []string{listen}
	cfg.Backend = database.Listener.Addr().String()
	cfg.Console.Listen = console
	cfg.Alerts.Webhook = config.SecretURL(alerts.url)
	token := rand.Text()
	if err := os.WriteFile(cfg.Console.TokenFile, []byte(token+" "+promptUser+"\n"), 0o600); err != nil {
		return err
	}
	if err := writeHistory(cfg.Audit.Dir, time.Now()); err != nil {
		return err
	}
	if err := writeCatalog(cfg.Audit.Dir); err != nil {
		return err
	}
	log, err := openLog(cfg)
	if err != nil {
		return err
	}
	screen := newPrompt(log)
	proxy, err := service.Start(cfg, service.Options{Watch: screen.show})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, proxy.Shutdown(context.Background())) }()
	stopTraffic := startTraffic(ctx, proxy.Addr())
	defer stopTraffic()

	db := connect(proxy.Addr(), promptUser, promptProgram)
	defer db.Close()
	guide := tour{screen: screen, db: db, alerts: alerts, proxy: proxy, token: token, dir: cfg.Audit.Dir}
	err = guide.run(ctx)
	if ctx.Err() != nil {
		return nil // the user has ended it
	}
	if err != nil {
		return err
	}
	go alerts.printAll(ctx, screen)
	return screen.run(ctx, db)
}

// connect keeps to one connection, so that USE and transactions last.
func connect(address, user, program string) *sql.DB {
	login := mysql.NewConfig()
	login.Net = "tcp"
	login.Addr = address
	login.User = user
	login.DBName = shopName
	login.Logger = &mysql.NopLogger{}
	login.ConnectionAttributes = "program_name:" + program
	connector, _ := mysql.NewConnector(login) // these settings are always valid
	db := sql.OpenDB(connector)
	db.SetMaxOpenConns(1)
	return db
}
