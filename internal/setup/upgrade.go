package setup

import (
	"maps"
	"slices"

	"perfdb/schema"
)

// The hash in vLLM's fingerprint covers its version too, and a config does not. So
// two hashes tell configs apart only on one version, and this file joins the others.

// upgrades knows which config each went on as, after a change of version.
type upgrades struct {
	became map[string]string  // by config_id
	taken  map[[2]string]bool // by such a config and a version, of which it has one hash
}

// follow returns the config_id of the next of the later configs that differs from
// own only by its version's hash, or else its own.
func (u upgrades) follow(own *schema.Setup, later []*schema.Setup) string {
	if own.Flags[HashFlag] == "" {
		return own.ConfigID
	}
	if id, known := u.became[own.ConfigID]; known {
		return id
	}
	id := own.ConfigID
	bare := withoutHash(*own).ConfigID
	for _, other := range slices.Backward(later) {
		next, hasHash := u.became[other.ConfigID]
		if hasHash && !u.taken[[2]string{next, own.EngineVersion}] && withoutHash(*other).ConfigID == bare {
			id = next
			break
		}
	}
	u.became[own.ConfigID] = id
	u.taken[[2]string{id, own.EngineVersion}] = true
	return id
}

func withoutHash(s schema.Setup) schema.Setup {
	s.Flags = maps.Clone(s.Flags)
	delete(s.Flags, HashFlag)
	return reidentified(s)
}

// withComparableHashes drops the hashes, unless two of one version differ.
func withComparableHashes(setups []schema.Setup) []schema.Setup {
	byVersion := map[string]string{}
	for _, s := range setups {
		hash := s.Flags[HashFlag]
		if hash != "" && firstSeen(byVersion, s.EngineVersion, hash) != hash {
			return setups
		}
	}
	if len(byVersion) < 2 {
		return setups
	}
	var bare []schema.Setup
	for _, s := range setups {
		bare = append(bare, withoutHash(s))
	}
	return bare
}
