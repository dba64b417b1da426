package alert

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"
)

// The receivers, as the settings and the metrics name them.
const (
	Webhook      = "webhook"
	Slack        = "slack"
	Alertmanager = "alertmanager"
)

// Receivers lists them all.
var Receivers = []string{Webhook, Slack, Alertmanager}

// request gives what is posted to a receiver, and where.
func request(receiver string, to *url.URL, a *Alert) (*url.URL, any) {
	switch receiver {
	case Slack:
		return to, forSlack(a)
	case Alertmanager:
		if !strings.HasSuffix(strings.TrimSuffix(to.Path, "/"), alertsPath) {
			to = to.JoinPath(alertsPath)
		}
		return to, forAlertmanager(a, time.Now())
	}
	return to, a
}

var (
	slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	// Slack wants brackets round a ping, but the servers that copy its API, such as Mattermost, do not.
	mention = regexp.MustCompile(`(^|\W)@(\pL)`)
)

const wordJoiner = "\u2060"

func forSlack(a *Alert) any {
	text := mention.ReplaceAllString(a.Summary+"\n"+a.description(), "${1}@"+wordJoiner+"${2}")
	return map[string]any{
		"text":   slackEscapes.Replace(text + "\n" + a.Link),
		"mrkdwn": false, "unfurl_links": false, "unfurl_media": false,
	}
}

const (
	alertsPath = "/api/v2/alerts"
	// firesFor outlasts maxWait, so a group that goes on keeps firing, and Alertmanager's default group_interval.
	firesFor = 15 * time.Minute
)

// Alertmanager's own templates put labels into Slack's messages as they are.
var labelEscapes = strings.NewReplacer("<", "‹", ">", "›")

// forAlertmanager gives repeats the same labels, by which Alertmanager knows them for one alert.
func forAlertmanager(a *Alert, now time.Time) any {
	labels := map[string]string{}
	for name, value := range map[string]string{
		"alertname": a.name(), "service": "sqlgloss", "kind": string(a.Kind), "severity": a.Severity,
		"proxy": a.Proxy, "user": a.User, "group": a.Group,
	} {
		if value != "" {
			labels[name] = labelEscapes.Replace(value)
		}
	}
	startsAt := a.Since
	if startsAt.After(now) {
		startsAt = now
	}
	return []any{map[string]any{
		"labels": labels,
		"annotations": map[string]string{
			"summary": a.Summary, "description": a.description(), "count": fmt.Sprint(a.Count), "link": a.Link,
		},
		"generatorURL": a.Link, "startsAt": startsAt, "endsAt": now.Add(firesFor).UTC(),
	}}
}
