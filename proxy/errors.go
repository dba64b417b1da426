package proxy

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/go-mysql-org/go-mysql/mysql"

	"sqlgloss/proxy/wire"
)

// erSecureTransportRequired is MySQL's ER_SECURE_TRANSPORT_REQUIRED, which go-mysql does not name.
const erSecureTransportRequired = 3159

var (
	errQuit       = errors.New("the client quit")
	errClosed     = errors.New("the connection has ended")
	errNotMySQL   = errors.New("it does not speak the MySQL protocol")
	errLoginLimit = errors.New("too many bytes before the login")
)

// ownError makes an error whose text says that it is the proxy's, not the server's. The code is
// always a server's: clients reject those of their own range (2000-2999) from the other end.
func ownError(code uint16, sqlState, format string, args ...any) *Error {
	return &Error{code, sqlState, "sqlgloss: " + fmt.Sprintf(format, args...)}
}

func parseError(payload []byte) *Error {
	code, sqlState, message := wire.ParseError(payload)
	return &Error{code, sqlState, message}
}

func (e *Error) payload() []byte {
	state := e.SQLState
	if len(state) != 5 {
		state = "HY000"
	}
	return wire.AppendError(nil, cmp.Or(e.Code, mysql.ER_UNKNOWN_ERROR), state, e.Message)
}
