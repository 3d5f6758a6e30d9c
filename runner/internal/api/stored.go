package api

import "bytes"

// Fields returns a message of a file as plain bytes, for MessageOf.
func (m Message) Fields() (role, text, media []byte) {
	return []byte(m.Role), bytes.Join(m.Text, nil), m.media
}

// MessageOf undoes Fields, and shares their memory.
func MessageOf(role, text, media []byte) Message {
	if len(media) > 0 {
		return Message{Role: string(role), media: media}
	}
	return Message{Role: string(role), Text: [][]byte{text}}
}
