package config

import (
	"net/url"
	"regexp"
	"strings"
)

// Alerts says where alerts go.
type Alerts struct {
	Webhook          SecretURL `json:"webhook"`
	WebhookFile      string    `json:"webhook_file"`
	Slack            SecretURL `json:"slack"`
	SlackFile        string    `json:"slack_file"`
	Alertmanager     SecretURL `json:"alertmanager"`
	AlertmanagerFile string    `json:"alertmanager_file"`
	ConsoleURL       string    `json:"console_url"`
	VerifyInterval   Duration  `json:"verify_interval"`
}

// Receiver is a pair of keys, of which at most one is set: alerts.Name, and alerts.Name_file.
type Receiver struct {
	Name string
	URL  SecretURL
	File string
}

// Receivers lists those that are set.
func (a Alerts) Receivers() (set []Receiver) {
	for _, r := range []Receiver{
		{"webhook", a.Webhook, a.WebhookFile},
		{"slack", a.Slack, a.SlackFile},
		{"alertmanager", a.Alertmanager, a.AlertmanagerFile},
	} {
		if r.URL != "" || r.File != "" {
			set = append(set, r)
		}
	}
	return set
}

func (a Alerts) validate(v *checker) {
	for _, r := range a.Receivers() {
		name := "alerts." + r.Name
		switch {
		case r.URL != "" && r.File != "":
			v.fail(name, "is set, and so is %s_file: keep one", name)
		case strings.Contains(r.File, "://"):
			v.fail(name+"_file", "looks like a URL: want the path of a file that holds it")
		case r.URL != "" && r.URL.Parse() == nil:
			v.fail(name, "wants the form http://HOST:PORT/PATH, or https")
		}
	}
	if a.ConsoleURL != "" && (SecretURL(a.ConsoleURL).Parse() == nil || strings.ContainsAny(a.ConsoleURL, "?#@")) {
		v.fail("alerts.console_url", "wants the form https://HOST/PATH, with no token or login: each alert shows it")
	}
}

// SecretURL is an address that lets whoever knows it in. No part of it is printed or encoded.
type SecretURL string

const hidden = "[hidden]"

// Parse gives nil for a text that is no address of HTTP. An error would quote it.
func (s SecretURL) Parse() *url.URL {
	u, err := url.Parse(string(s))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil
	}
	if strings.ContainsAny(string(s), " \u00a0") {
		return nil
	}
	return u
}

// String says only whether it is set.
func (s SecretURL) String() string {
	if s == "" {
		return ""
	}
	return hidden
}

// MarshalText is String.
func (s SecretURL) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText takes any text, since a complaint would quote it. Validation checks it.
func (s *SecretURL) UnmarshalText(text []byte) error {
	*s = SecretURL(text)
	return nil
}

var urlRest = regexp.MustCompile(`://\S+`)

// hideURLs is for a complaint that quotes a broken file, which the log records after a reload.
func hideURLs(text string) string { return urlRest.ReplaceAllString(text, "://"+hidden) }
