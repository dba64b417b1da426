package console

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

const (
	sessionPrefix = "/s/" // and then the session's key
	sessionScript = "/static/session.js"
	cookieName    = "sqlgloss"
	maxForm       = 256 << 10
	bearer        = "Bearer "
)

// reader is who made a request.
type reader struct {
	token tokenID
	name  string
	base  string // the path of the browser's session; empty for a program

	signedOn bool // by the proxy's header, and so with no token
	groups   []string
}

type readerKey struct{}

// readerOf is zero for a request that the guard did not let pass.
func readerOf(r *http.Request) reader {
	who, _ := r.Context().Value(readerKey{}).(reader)
	return who
}

// guard lets only a token's holder or a signed-on user pass, and takes the session's path off the address.
func (c *Console) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxForm)
		if access := c.reloadable.Load().access; access.namesUser(r) {
			c.signOn(w, r, access, next)
			return
		}
		base, path := cutSession(r.URL.Path)
		query := r.URL.Query()
		typed := query.Get("token")
		if r.Method == http.MethodPost {
			typed = r.PostFormValue("token")
		}
		query.Del("token")
		// One slash, or a browser would take the path for another host.
		here := (&url.URL{Path: "/" + strings.TrimLeft(path, `/\`), RawQuery: query.Encode()}).String()

		typed = tokenIn(typed)
		token := c.presented(r, typed, base)
		name, ok := c.tokens.holder(token)
		switch {
		case !ok:
			c.askForToken(w, r, here, typed != "" || strings.HasPrefix(r.Header.Get("Authorization"), bearer))
		case typed != "":
			http.Redirect(w, r, c.startSession(w, token)+here, http.StatusSeeOther)
		default:
			ctx := context.WithValue(r.Context(), readerKey{}, reader{token: token, name: name, base: base})
			http.StripPrefix(base, next).ServeHTTP(w, r.WithContext(ctx))
		}
	})
}

func (c *Console) signOn(w http.ResponseWriter, r *http.Request, access *access, next http.Handler) {
	who, err := access.signedOn(r)
	if err != nil {
		rec := recordOf(r)
		rec.User = who.name
		c.readings.refuse(rec, "Is refused single sign-on to the console: "+err.Error()+".")
		http.Error(w, "Single sign-on is refused: "+err.Error()+".", http.StatusForbidden)
		return
	}
	next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), readerKey{}, who)))
}

var printedAddress = regexp.MustCompile(`\bhttp://\S+[?&]token=(\w+)`)

// tokenIn takes a token, or text with the address that the console printed.
func tokenIn(typed string) string {
	if found := printedAddress.FindStringSubmatch(typed); found != nil {
		return found[1]
	}
	return strings.TrimSpace(typed)
}

// cutSession divides a path into the session's part, if it has one, and the page's.
func cutSession(path string) (base, rest string) {
	after, ok := strings.CutPrefix(path, sessionPrefix)
	if !ok {
		return "", path
	}
	key, page, _ := strings.Cut(after, "/")
	return sessionPrefix + key, "/" + page
}

// presented gives the token that was typed, or else is in the header, or else stands behind the session.
func (c *Console) presented(r *http.Request, typed, base string) tokenID {
	if typed != "" {
		return c.tokens.idOf(typed)
	}
	if token, ok := strings.CutPrefix(r.Header.Get("Authorization"), bearer); ok {
		return c.tokens.idOf(token)
	}
	for _, cookie := range r.CookiesNamed(cookieName) { // other ports can set more of that name
		token, _, _ := strings.Cut(cookie.Value, ".")
		if hmac.Equal([]byte(cookie.Value), []byte(c.cookieValue(tokenID(token), base))) {
			return tokenID(token)
		}
	}
	return ""
}

// cookieValue is good only under base, and does not tell what that is.
func (c *Console) cookieValue(token tokenID, base string) string {
	return string(token) + "." + c.tokens.sign("session", string(token)+base)
}

// startSession sets the cookie, and returns the session's path.
func (c *Console) startSession(w http.ResponseWriter, token tokenID) (base string) {
	base = sessionPrefix + rand.Text()
	http.SetCookie(w, &http.Cookie{
		Name: cookieName, Value: c.cookieValue(token, base), Path: base + "/",
		HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
	return base
}

func (c *Console) askForToken(w http.ResponseWriter, r *http.Request, here string, wrong bool) {
	if wrong {
		c.readings.refuse(recordOf(r), "Gives the console a wrong token.")
	}
	w.Header().Set("WWW-Authenticate", `Bearer realm="sqlgloss"`)
	v := c.newVisit(w, r, "")
	v.status = http.StatusUnauthorized
	v.show("signin", map[string]any{"Wrong": wrong, "Here": here})
}
