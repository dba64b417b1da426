//go:build !amd64

package shabatch

func (b *Batch) hash() { b.hashSingly() }
