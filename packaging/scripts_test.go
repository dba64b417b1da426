package packaging

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// systemctl stands for systemd. It logs its arguments, and a signal gives the unit another main process.
const systemctl = `#!/bin/sh
echo "$*" >>"$DPKG_ROOT/calls"
case "$*" in
*is-active*) exit "$INACTIVE" ;;
*MainPID*) grep -c SIGUSR2 "$DPKG_ROOT/calls" || true ;;
esac
`

func TestMaintainerScripts(t *testing.T) {
	const handover = "kill --kill-who=main --signal=SIGUSR2 sqlgloss.service"
	for _, tc := range []struct{ script, inactive, want, never string }{
		{"postinst configure", "0", "daemon-reload", "kill"},
		{"postinst configure 1.0", "0", handover, "restart"},
		{"postinst configure 1.0", "3", "daemon-reload", "kill"},
		{"prerm upgrade 2.0", "0", "", "sqlgloss"},
		{"prerm remove", "0", "disable --now", "kill"},
		{"postrm upgrade 2.0", "0", "", "daemon-reload"},
		{"postrm purge", "0", "daemon-reload", "kill"},
	} {
		root := t.TempDir()
		for _, dir := range []string{"bin", "run/systemd/system", "var/lib/sqlgloss"} {
			if err := os.MkdirAll(filepath.Join(root, dir), 0o700); err != nil {
				t.Fatal(err)
			}
		}
		for name, text := range map[string]string{"bin/systemctl": systemctl, "bin/adduser": "#!/bin/sh\n", "calls": ""} {
			if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o700); err != nil {
				t.Fatal(err)
			}
		}
		cmd := exec.Command("sh", strings.Fields("debian/"+tc.script)...)
		cmd.Env = []string{"DPKG_ROOT=" + root, "PATH=" + root + "/bin:/usr/bin:/bin", "INACTIVE=" + tc.inactive}
		said, err := cmd.CombinedOutput()
		calls, _ := os.ReadFile(filepath.Join(root, "calls"))
		got := string(calls) + string(said)
		if err != nil || !strings.Contains(got, tc.want) || strings.Contains(got, tc.never) {
			t.Errorf("%s: %v\n%s", tc.script, err, got)
		}
		if _, err := os.Stat(filepath.Join(root, "var/lib/sqlgloss")); err != nil {
			t.Errorf("%s removes the log", tc.script)
		}
	}
}
