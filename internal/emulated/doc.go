// Package emulated tests the arm64 program on another processor, under qemu-user. Run it with `make test-arm64`.
package emulated
