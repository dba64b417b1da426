// Package packaging holds what goes into the Debian package, the script that builds it, and their tests.
package packaging
