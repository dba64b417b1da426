package console

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"sqlgloss/review"
)

// groupPrefix marks an item of Readers or Reviewers that names a group.
const groupPrefix = "group:"

// maxUserName bounds a name that a header or a form gives.
const maxUserName = 200

// SSO describes a proxy in front of the console, which signs people in and names them in a header.
type SSO struct {
	Header       string   // empty turns single sign-on off
	GroupsHeader string   // has the user's groups, with commas between
	From         []string // the proxy's addresses or ranges; from others no header is believed
	Hosts        []string // the names that the proxy may pass on as Host
	Readers      []string // like [Options.Reviewers]; if empty, all whom the proxy names
}

// access says who may come in, and who may review.
type access struct {
	sso                SSO
	from               []netip.Prefix
	readers, reviewers people
}

// people is a list of names and groups. Both ignore case, and take * for any text.
type people struct{ names, groups func(string) bool }

func newPeople(items []string) people {
	var names, groups []string
	for _, item := range items {
		if group, ok := strings.CutPrefix(item, groupPrefix); ok {
			groups = append(groups, strings.TrimSpace(group))
		} else {
			names = append(names, item)
		}
	}
	return people{review.AnyName(names), review.AnyName(groups)}
}

func (p people) include(who reader) bool {
	return p.names(who.name) || slices.ContainsFunc(who.groups, p.groups)
}

var headerName = regexp.MustCompile(`^[A-Za-z0-9_-]*$`)

// CheckAccess says what [Console.Reload] would find wrong with these options.
func CheckAccess(sso SSO, reviewers []string) error {
	_, err := newAccess(sso, reviewers)
	return err
}

func newAccess(sso SSO, reviewers []string) (*access, error) {
	a := &access{sso: sso, readers: newPeople(sso.Readers), reviewers: newPeople(reviewers)}
	namesGroup := func(item string) bool { return strings.HasPrefix(item, groupPrefix) }
	switch {
	case sso.Header == "" && len(sso.From)+len(sso.Hosts)+len(sso.Readers)+len(sso.GroupsHeader) > 0:
		return nil, errors.New("console.sso needs its header, such as X-Forwarded-User")
	case sso.Header != "" && len(sso.From) == 0:
		return nil, errors.New("console.sso.header needs console.sso.from: the addresses from which it is believed")
	case !headerName.MatchString(sso.Header + sso.GroupsHeader):
		return nil, errors.New("console.sso.header and groups_header want only a header's name, such as X-Forwarded-User")
	case sso.GroupsHeader == "" && slices.ContainsFunc(slices.Concat(sso.Readers, reviewers), namesGroup):
		return nil, errors.New("a group among the console's readers or reviewers needs console.sso.groups_header")
	}
	for _, item := range sso.From {
		prefix, err := netip.ParsePrefix(item)
		if address, notAddress := netip.ParseAddr(item); notAddress == nil {
			prefix, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		if err != nil || prefix.Bits() == 0 {
			return nil, fmt.Errorf("console.sso.from has %.80q: want the proxy's address, or a range such as 10.0.0.0/28", item)
		}
		a.from = append(a.from, prefix)
	}
	return a, nil
}

func peerOf(r *http.Request) netip.Addr {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // if not, the zero address is in no range
	return peer.Addr().Unmap().WithZone("")
}

func (a *access) believes(r *http.Request) bool {
	peer := peerOf(r)
	return slices.ContainsFunc(a.from, func(p netip.Prefix) bool { return p.Contains(peer) })
}

// checkWay refuses a request that came from another machine than the proxy's, or under a foreign name.
// Another site can make its own name resolve to our address, and its script could then send any header.
func (a *access) checkWay(r *http.Request) error {
	believed := a.believes(r)
	host := (&url.URL{Host: r.Host}).Hostname()
	_, notAddress := netip.ParseAddr(host)
	isListed := slices.ContainsFunc(a.sso.Hosts, func(name string) bool { return strings.EqualFold(name, host) })
	switch {
	case !believed && !peerOf(r).IsLoopback():
		return problem{http.StatusForbidden, "The console answers only loopback, and the addresses in console.sso.from."}
	case isLoopback(host), believed && (isListed || notAddress == nil):
		return nil
	case believed:
		return problem{http.StatusMisdirectedRequest, "This name of the console is not in console.sso.hosts."}
	}
	return problem{http.StatusMisdirectedRequest, "The console answers only as localhost or a loopback address."}
}

// namesUser is true for a request that has the proxy's header, whoever sent it.
func (a *access) namesUser(r *http.Request) bool {
	return a.sso.Header != "" && len(r.Header.Values(a.sso.Header)) > 0
}

// signedOn gives the user whom a request's header names. With an error, that is only a claim.
func (a *access) signedOn(r *http.Request) (reader, error) {
	names := r.Header.Values(a.sso.Header)
	if !a.believes(r) {
		return reader{}, errors.New("it comes from an address that is not in console.sso.from")
	}
	// A proxy that adds to the client's own header, and does not replace it, would let the client choose.
	if len(names) != 1 || names[0] == "" || len(names[0]) > maxUserName || len(r.Header.Values(a.sso.GroupsHeader)) > 1 {
		return reader{}, errors.New("a header is empty, too long, or given twice")
	}
	who := reader{name: strings.ToValidUTF8(names[0], "?"), signedOn: true}
	for group := range strings.SplitSeq(r.Header.Get(a.sso.GroupsHeader), ",") {
		who.groups = append(who.groups, strings.TrimSpace(group))
	}
	if len(a.sso.Readers) > 0 && !a.readers.include(who) && !a.reviewers.include(who) {
		return who, errors.New("the user is in neither console.sso.readers nor console.reviewers")
	}
	return who, nil
}

// MayReview is true for those whom the settings name, and for the token that the console printed for its owner.
func (v *visit) MayReview() bool {
	who := readerOf(v.r)
	return v.access.reviewers.include(who) || who.token != "" && v.console.tokens.own != ""
}

// Reader is the name of who is reading, if that is known.
func (v *visit) Reader() string { return readerOf(v.r).name }
