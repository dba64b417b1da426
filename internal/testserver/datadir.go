package testserver

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// baseFlags are small files and no durability, for both set-up and serving.
func (k Kind) baseFlags(data string) []string {
	flags := []string{
		"--no-defaults", "--datadir=" + data, "--innodb-buffer-pool-size=64M",
		"--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=0", "--innodb-use-native-aio=0",
	}
	if k == MariaDB || k == MySQL57 {
		flags = append(flags, "--innodb-log-file-size=16M")
	} else {
		flags = append(flags, "--innodb-redo-log-capacity=32M")
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--user=root")
	}
	return flags
}

// template returns an initialised data folder to copy. Making one takes seconds,
// so it is kept in the user's cache, under the identity of the server's binary.
func (k Kind) template(t testing.TB) string {
	t.Helper()
	daemon := k.Program(t, k.daemon())
	info, err := os.Stat(daemon)
	must(t, err)
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = t.TempDir()
	}
	cache = filepath.Join(cache, "sqlgloss-test")
	key := sha256.Sum256(fmt.Append(nil, daemon, info.Size(), info.ModTime().Unix(), k.baseFlags("")))
	template := filepath.Join(cache, fmt.Sprintf("%s-%x", k, key[:6]))
	if _, err := os.Stat(template); err == nil {
		return template
	}

	must(t, os.MkdirAll(cache, 0o700))
	work, err := os.MkdirTemp(cache, "new") //nolint:usetesting // a rename needs the same file system
	must(t, err)
	defer os.RemoveAll(work)
	data := filepath.Join(work, "data")
	flags := append(k.baseFlags(data), "--tmpdir="+work)
	cmd := exec.Command(daemon, append(flags, "--initialize-insecure")...)
	if k == MariaDB {
		cmd = exec.Command(k.Program(t, "mariadb-install-db"),
			append(flags, "--auth-root-authentication-method=normal", "--skip-test-db")...)
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("initialise %s: %v\n%s", k, err, out)
	}
	if err := os.Rename(data, template); err != nil {
		_, err = os.Stat(template) // another test binary may have won the race
		must(t, err)
	}
	return template
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
