package api

import "perfdb/runner/internal/wire"

// A Negotiation learns a server's dialect by trying it.
type Negotiation struct {
	Protocol      Protocol
	ExtraBody     map[string]any
	WantsTokenIDs bool
	Try           func(Dialect) wire.Reply // asks the server for a few tokens
	Note          func(format string, values ...any)
}

// Settle returns the best dialect that the server takes, and a trial reply, which
// is a failure if the server fails every request. The error is a trial's, for
// which IsFatal or IsRefusal holds.
func (n Negotiation) Settle() (Dialect, wire.Reply, error) {
	best := Dialect{TokenIDs: n.WantsTokenIDs, usage: true, runningUsage: true, lengthField: ignoreEOS}
	settled := n.try(best)
	if IsFatal(settled.reply.Err) {
		return best, settled.reply, settled.reply.Err
	}
	if settled.reply.Err != nil {
		plain := n.tryPortable()
		switch err := plain.reply.Err; {
		case IsRefusal(err), IsFatal(err):
			return best, plain.reply, err
		case err != nil:
			// The points record a failing server better than an error here would.
			n.Note("a trial request failed: %v", err)
			return best, settled.reply, nil
		}
		settled = n.addFields(plain)
	}
	if settled.reply.Finish != "length" && settled.dialect.lengthField == ignoreEOS {
		settled.dialect = n.forceLength(settled.dialect)
	}
	return settled.dialect, settled.reply, nil
}

// A trial is a dialect and the server's reply to it.
type trial struct {
	dialect Dialect
	reply   wire.Reply
}

func (n Negotiation) try(d Dialect) trial {
	return trial{d, n.Try(d)}
}

// tryPortable returns the first trial if none succeeds.
func (n Negotiation) tryPortable() trial {
	dialects := n.Protocol.portable()
	first := n.try(dialects[0])
	if !IsRefusal(first.reply.Err) {
		return first
	}
	for _, dialect := range dialects[1:] {
		if other := n.try(dialect); other.reply.Err == nil {
			return other
		}
	}
	return first
}

// addFields adds to a dialect that works one field at a time.
func (n Negotiation) addFields(accepted trial) trial {
	add := func(refused string, change func(*Dialect)) {
		candidate := accepted.dialect
		change(&candidate)
		if candidate == accepted.dialect {
			return
		}
		if richer := n.try(candidate); richer.reply.Err == nil {
			accepted = richer
		} else {
			n.Note("the server refuses %s", refused)
		}
	}
	add("stream_options, so chunks are counted in place of tokens", func(d *Dialect) { d.usage = true })
	add("continuous_usage_stats, so token counts come at the end of each reply",
		func(d *Dialect) { d.runningUsage = d.usage })
	add("token ids, so prompts are text", func(d *Dialect) { d.TokenIDs = n.WantsTokenIDs })
	accepted.dialect = n.forceLength(accepted.dialect)
	if accepted.dialect.lengthField == "" {
		n.Note("the server refuses ignore_eos and min_tokens, so replies may end early")
	}
	return accepted
}

// forceLength adopts the first field under which a reply runs to its limit.
func (n Negotiation) forceLength(d Dialect) Dialect {
	if _, usersOwn := n.ExtraBody[ignoreEOS]; usersOwn {
		d.lengthField = ignoreEOS
		return d
	}
	for _, field := range lengthFields {
		candidate := d
		candidate.lengthField = field
		reply := n.Try(candidate)
		if reply.Err != nil || reply.Finish != "length" {
			continue
		}
		if field != ignoreEOS {
			n.Note("the server does not take ignore_eos, so %s is sent", field)
		}
		return candidate
	}
	return d
}
