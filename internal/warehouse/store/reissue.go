package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"perfdb/schema"
)

// reissueMark is a key in the footer of a reissue, until its first change. It holds the Original.
const reissueMark = "perfdb.reissues"

// Reissue returns a results file with another updated_at, which is the same
// version by Compare and can be a later one by CompareTimes.
func (s *Snapshot) Reissue(updatedAt time.Time) (*Snapshot, error) {
	version, err := s.Check()
	if err != nil {
		return nil, err
	}
	original := version.original()
	mark, err := json.Marshal(Original{original.UpdatedAt, original.Sum})
	if err != nil {
		return nil, err
	}
	var content bytes.Buffer
	var encoder *pqarrow.FileWriter
	err = scanContent(s.reader(), s.path, func(old arrow.RecordBatch) error {
		batch, err := editBatch(old, func(row *schema.Result) error {
			row.UpdatedAt = updatedAt
			return nil
		})
		if err != nil {
			return err
		}
		defer batch.Release()
		if encoder == nil {
			encoder, err = newEncoder(&content, batch.Schema(), propertiesOf(schema.Results))
			if err != nil {
				return err
			}
		}
		return encoder.WriteBuffered(batch)
	})
	if err != nil {
		return nil, err
	}
	err = errors.Join(
		encoder.AppendKeyValueMetadata(reissueMark, string(mark)),
		encoder.AppendKeyValueMetadata(historyMark, s.history().mark()),
		encoder.Close())
	if err != nil {
		return nil, err
	}
	return ResultsInMemory(s.runID, content.Bytes(), s.Removed), nil
}
