// Package remote shares runs through a bucket or a folder, with no server and no locks.
//
// The log is the truth: a run is there once a version of it is, no entry ever
// changes, and the highest version wins. A push sees to it that this is also the
// latest, which perfdb 0.1.0 pulls and the table folders hold for SQL engines.
package remote

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"
)

// A Bucket is an open Location.
type Bucket struct {
	location Location
	objects  *blob.Bucket

	patience time.Duration // how long the bucket may stay silent
	pause    time.Duration // before the first retry
}

// Open prepares to use a location. With create, a folder need not exist yet.
func Open(ctx context.Context, location Location, create bool) (*Bucket, error) {
	bucket := &Bucket{location: location, patience: time.Minute, pause: 250 * time.Millisecond}
	var err error
	if dir := location.Folder(); dir != "" {
		bucket.objects, err = openFolder(dir, create)
	} else {
		bucket.objects, err = openCloud(ctx, location)
	}
	if err != nil {
		return nil, err
	}
	return bucket, nil
}

// Close releases the bucket.
func (b *Bucket) Close() error { return b.objects.Close() }

func (b *Bucket) name(key string) string { return b.location.String() + "/" + key }

func isNotFound(err error) bool { return gcerrors.Code(err) == gcerrors.NotFound }

// get calls use with an object's content, and again from the start after a failure.
func (b *Bucket) get(ctx context.Context, key string, use func(io.Reader) error) error {
	return b.retry(ctx, "read", key, func(ctx context.Context, allow func(time.Duration)) error {
		reader, err := b.objects.NewReader(ctx, key, nil)
		if err != nil {
			return err
		}
		defer reader.Close()
		return use(liveReader{reader, func() { allow(0) }})
	})
}

// A liveReader reports each sign of life.
type liveReader struct {
	source io.Reader
	alive  func()
}

func (r liveReader) Read(into []byte) (int, error) {
	defer r.alive()
	return r.source.Read(into)
}

// put writes an object whole or not at all.
func (b *Bucket) put(ctx context.Context, key, sum string, size int64, content func() io.Reader) error {
	return b.retry(ctx, "write", key, func(ctx context.Context, allow func(time.Duration)) error {
		allow(uploadTime(size))
		return b.write(ctx, key, sum, content())
	})
}

// copy goes through this machine, so that no damaged object is passed on. An empty sum admits any.
func (b *Bucket) copy(ctx context.Context, from, to, sum string) error {
	return b.retry(ctx, "copy to "+to+" from", from, func(ctx context.Context, allow func(time.Duration)) error {
		reader, err := b.objects.NewReader(ctx, from, nil)
		if err != nil {
			return err
		}
		defer reader.Close()
		allow(uploadTime(reader.Size()))
		return b.write(ctx, to, sum, reader)
	})
}

// The drivers buffer an upload, so its progress cannot be seen. This is its time on a very slow line.
func uploadTime(size int64) time.Duration {
	const bytesPerSecond = 16 << 10
	return time.Duration(size/bytesPerSecond) * time.Second
}

func (b *Bucket) write(ctx context.Context, key, sum string, content io.Reader) error {
	digest, err := hex.DecodeString(sum)
	if err != nil {
		return err
	}
	options := &blob.WriterOptions{ContentType: "application/octet-stream", ContentMD5: digest}
	if b.location.Folder() != "" {
		return b.writeInFolder(ctx, key, options, content)
	}
	return b.upload(ctx, key, options, content, func() error { return nil })
}

// upload calls last before the object appears.
func (b *Bucket) upload(ctx context.Context, key string, options *blob.WriterOptions, content io.Reader, last func() error) error {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	writer, err := b.objects.NewWriter(ctx, key, options)
	if err != nil {
		return err
	}
	if _, err = io.Copy(writer, content); err == nil {
		err = last()
	}
	if err != nil {
		abandon() // or Close would publish the part that was written
		// Where the upload itself failed, Close has the cause and the copy only a closed pipe.
		if cause := writer.Close(); errors.Is(err, io.ErrClosedPipe) && cause != nil {
			return fmt.Errorf("%w: %w", err, cause)
		}
		return err
	}
	return writer.Close()
}

func (b *Bucket) delete(ctx context.Context, key string) error {
	err := b.retry(ctx, "delete", key, func(ctx context.Context, _ func(time.Duration)) error {
		return b.objects.Delete(ctx, key)
	})
	if isNotFound(err) {
		return nil
	}
	return err
}
