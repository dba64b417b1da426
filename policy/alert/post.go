package alert

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	postTimeout   = 10 * time.Second
	maxRetryAfter = 5 * time.Minute
)

// client sends only to the address that the settings name: by no proxy of the environment, and after no redirect.
var client = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	Timeout:       postTimeout,
}

// failure says why a receiver did not take an alert. The URL is a secret, and
// an error or an answer may repeat it, so a failure quotes neither.
type failure struct {
	connected  bool
	status     int // 0 without an answer
	cause      string
	retryAfter time.Duration
}

func (f *failure) Error() string { return f.cause }

// isOutage is true where no other alert would fare better.
func (f *failure) isOutage() bool {
	return !f.connected || f.status == http.StatusTooManyRequests || f.status == http.StatusServiceUnavailable
}

// isFinal is true where the receiver says that the fault is in this alert.
func (f *failure) isFinal() bool {
	switch f.status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return true
	}
	return false
}

// post makes one try, and gives nil if the receiver took the alert.
func (s *Settings) post(ctx context.Context, receiver string, a Alert) *failure {
	a.Link = strings.TrimSuffix(s.Console, "/") + a.page()
	a.Proxy = cmp.Or(a.Proxy, s.Proxy)
	to, message := request(receiver, s.Receivers[receiver], &a)
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(message) // it holds only plain values
	f := new(failure)
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { f.connected = true },
	})
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, to.String(), &body)
	if err != nil {
		return &failure{cause: "its URL cannot be used"}
	}
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("User-Agent", "sqlgloss")
	answer, err := client.Do(r)
	if err != nil {
		f.cause = causeOf(err)
		return f
	}
	defer answer.Body.Close()
	f.status = answer.StatusCode
	if f.status/100 == 2 {
		return nil
	}
	f.cause = strings.TrimSpace(fmt.Sprintf("it answers %d %s", f.status, http.StatusText(f.status)))
	if f.status/100 == 3 {
		f.cause += ", and redirects are not followed"
	}
	if seconds, err := strconv.ParseUint(answer.Header.Get("Retry-After"), 10, 32); err == nil {
		f.retryAfter = min(time.Duration(seconds)*time.Second, maxRetryAfter)
	}
	return f
}

func causeOf(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	switch timeout, isNet := errors.AsType[net.Error](err); {
	case isA[*net.DNSError](err):
		return "its host's name cannot be resolved"
	case isA[x509.UnknownAuthorityError](err):
		return "its certificate is from an unknown authority, which SSL_CERT_FILE can name"
	case isA[*tls.CertificateVerificationError](err):
		return "its certificate has expired, or is not for this host"
	case errors.Is(err, context.Canceled), isNet && timeout.Timeout():
		return "it does not answer in time"
	case errors.Is(err, io.EOF):
		return "it hangs up without an answer"
	}
	return "it does not answer in the protocol that its URL names"
}

func isA[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
