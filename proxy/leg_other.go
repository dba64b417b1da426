//go:build !linux

package proxy

// isSameUser cannot tell here, so a socket backend needs Options.AllowSocketBackend.
func (*leg) isSameUser() bool { return false }

// deferPortChoice needs an option that only Linux has.
func deferPortChoice(uintptr) {}
