package handover

import (
	"fmt"
	"net"
	"os"
)

// notifySocket is the variable in which systemd says where it listens.
const notifySocket = "NOTIFY_SOCKET"

// NotifyReady tells systemd, if it runs the proxy, that this process serves the clients.
func NotifyReady() { notify(fmt.Sprintf("MAINPID=%d\nREADY=1", os.Getpid())) }

// notify is sd_notify(3). If it fails, systemd's own timeout says so.
func notify(state string) {
	address := os.Getenv(notifySocket)
	if address == "" {
		return
	}
	conn, err := net.Dial("unixgram", address)
	if err != nil {
		return
	}
	defer conn.Close()
	_, _ = conn.Write([]byte(state))
}
