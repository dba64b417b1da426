package shell

import (
	"cmp"
	"context"
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/term"

	"sqlgloss/proxy"
)

const accessDenied = 1045

// Program is the name that the server and the log know our own connections by.
const Program = "sqlgloss"

// Login takes the password from the DSN, else from the environment, else from the terminal if the server wants one.
func Login(ctx context.Context, dsn string, notes io.Writer) (db *sql.DB, database string, err error) {
	config, err := mysql.ParseDSN(dsn)
	if err != nil || config.Net != "tcp" && config.Net != "unix" { // the driver's message may quote the password
		return nil, "", errors.New("--dsn: want user[:password]@tcp(host:port)/db")
	}
	if config.DBName == "" {
		return nil, "", errors.New("--dsn names no database: want user[:password]@tcp(host:port)/db")
	}
	if config.TLSConfig == "" { // as the mysql client does
		config.TLS = &tls.Config{InsecureSkipVerify: true}
		config.AllowFallbackToPlaintext = true
	}
	if config.TLS != nil {
		config.TLS = proxy.ForAnyServer(config.TLS)
	}
	config.Passwd = cmp.Or(config.Passwd, os.Getenv("SQLGLOSS_PASSWORD"))
	config.Timeout = cmp.Or(config.Timeout, 10*time.Second)
	config.ConnectionAttributes = "program_name:" + Program
	config.ParseTime, config.MultiStatements, config.Logger = false, false, &mysql.NopLogger{}
	if err := config.Apply(mysql.Charset("utf8mb4", "")); err != nil {
		return nil, "", err
	}

	db, err = connect(ctx, config)
	stdin := int(os.Stdin.Fd())
	e, ok := errors.AsType[*mysql.MySQLError](err)
	if ok && e.Number == accessDenied && config.Passwd == "" && term.IsTerminal(stdin) {
		config.Passwd, err = askPassword(stdin, config.User, notes)
		if err == nil {
			db, err = connect(ctx, config)
		}
	}
	if err != nil {
		return nil, "", fmt.Errorf("log in to %s: %w", config.Addr, err)
	}
	return db, config.DBName, nil
}

func connect(ctx context.Context, config *mysql.Config) (*sql.DB, error) {
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, config.Timeout)
	defer cancel()
	db := sql.OpenDB(connector)
	if err := db.PingContext(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// askPassword reads in raw mode, so that Ctrl-C ends the reading and leaves the terminal's echo on.
func askPassword(stdin int, user string, notes io.Writer) (string, error) {
	return readRaw(stdin, func() (string, error) {
		return newTerminal(notes, "").ReadPassword("Password for " + user + ": ")
	})
}
