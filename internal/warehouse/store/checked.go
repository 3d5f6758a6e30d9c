package store

import "sync"

// A push or a pull meets one content several times: to rank it, to copy it and to put it
// in place. Decoding is most of their work, so the versions of sound files are remembered.
var checked versionCache

// A contentKey is all that a file's version depends on, but for lying in the trash.
type contentKey struct {
	table, runID, sum string
	size              int64
}

type versionCache struct {
	mu       sync.Mutex
	versions map[contentKey]Version
}

func (c *versionCache) get(key contentKey) (Version, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	version, ok := c.versions[key]
	return version, ok
}

func (c *versionCache) put(key contentKey, version Version) {
	const most = 4096
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.versions == nil || len(c.versions) == most {
		c.versions = map[contentKey]Version{}
	}
	c.versions[key] = version
}
